#include "runtime/call/team.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>

#include "ir/evaluate.h"
#include "runtime/call/context.h"
#include "runtime/call/float_mode.h"
#include "runtime/call/pool.h"

namespace lanewise::runtime {
namespace {

namespace threads = opt::threads;

/// Work is counted in scalar operations.
constexpr std::int64_t kLeastWorkOfChunk = 1 << 17;
constexpr std::int64_t kLeastWorkOfOrderedIteration = 1 << 11;
constexpr std::int64_t kMostChunks = 256;
constexpr std::int64_t kForcedChunks = 5;
/// Chunks that start a multiple of this many elements apart are aligned alike.
constexpr std::int64_t kAlignedIterations = 64;
/// An ordered loop may have any number of chunks, so their results are joined after each round.
constexpr std::int64_t kChunksInRound = 4096;
constexpr std::size_t kSlotsInCacheLine = 8;

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// In iterations; all of them if the loop is better left whole. The bits of a `fast` kernel depend on it, so it must
/// not depend on the number of threads.
std::int64_t chunk_size(const threads::IndependentLoop& loop, std::int64_t grain, std::int64_t iterations,
                        std::int64_t work_of_one) {
  if (loop.is_ordered) return grain == 1 && work_of_one >= kLeastWorkOfOrderedIteration ? 1 : iterations;
  const std::int64_t size = std::max(divide_up(iterations, kMostChunks), divide_up(kLeastWorkOfChunk, work_of_one));
  const std::int64_t unit = size >= kAlignedIterations ? std::max(grain, kAlignedIterations) : grain;
  return divide_up(size, unit) * unit;
}

void fill_chunk_frame(std::uint64_t* frame, const threads::ChunkFrame& layout, std::int64_t chunks,
                      const std::uint64_t* kernel_frame, const std::uint64_t* inputs) {
  std::copy_n(kernel_frame, layout.begin, frame);
  frame[layout.chunks] = chunks;
  std::copy_n(inputs, layout.results - layout.inputs, frame + layout.inputs);
}

/// One loop's chunks, which tasks take in order until none is left or one has failed.
class Job {
 public:
  Job(const ChunkCode& code, const threads::ChunkFrame& layout, std::int64_t iterations, std::int64_t size, int threads,
      SharedContext& shared)
      : code_(code.code),
        layout_(layout),
        iterations_(iterations),
        size_(size),
        chunks_(divide_up(iterations, size)),
        tasks_(std::min<std::int64_t>({threads, chunks_, kMostChunks})),
        shared_(shared),
        frame_stride_(layout.size + kSlotsInCacheLine),
        frames_(tasks_ * frame_stride_),
        results_(std::min(chunks_, kChunksInRound) * result_count()) {}

  void fill_frames(const std::uint64_t* kernel_frame, const std::uint64_t* inputs) {
    for (std::size_t task = 0; task < tasks_; ++task) {
      fill_chunk_frame(&frames_[task * frame_stride_], layout_, chunks_, kernel_frame, inputs);
    }
  }

  bool is_finished() const { return end_ == chunks_; }

  /// Gives the results of the round's chunks, in order.
  std::span<const std::uint64_t> run_round(const Options& options) noexcept {
    first_ = end_;
    end_ = std::min(first_ + kChunksInRound, chunks_);
    next_ = first_;
    // One thread would finish tiny chunks in order before another woke, and so hide a dependence from the tests.
    goes_backwards_ = options.force_split;
    if (tasks_ == 1) {
      run_task(this, 0);
    } else if (options.executor == nullptr) {
      const auto* stop = std::bit_cast<const StopFlag*>(frames_[ir::frame::kStopFlag]);
      if (!run_on_pool(run_task, this, tasks_, stop)) record_fork();
    } else {
      try {
        options.executor(options.executor_user, run_task, this, tasks_);
      } catch (const std::exception&) {
        run_task(this, 0);  // The host's pool could not start, so the caller does what is left.
      }
    }
    return std::span(results_).first((end_ - first_) * result_count());
  }

  /// That of the earliest chunk that failed, with what it left; or 0.
  std::uint32_t status() const { return status_; }
  const dsl::FailureValues& failure_values() const { return failure_values_; }
  const std::exception_ptr& exception() const { return exception_; }

 private:
  std::size_t result_count() const { return layout_.size - layout_.results; }

  static void run_task(void* job, std::size_t task) noexcept { static_cast<Job*>(job)->run_chunks(task); }

  void run_chunks(std::size_t task) {
    const DefaultFloatMode mode;
    Context context(shared_, nullptr, {});
    std::uint64_t* frame = &frames_[task * frame_stride_];
    for (std::int64_t turn = next_++; turn < end_; turn = next_++) {
      const std::int64_t chunk = goes_backwards_ ? first_ + end_ - 1 - turn : turn;
      frame[layout_.begin] = chunk * size_;
      frame[layout_.end] = std::min((chunk + 1) * size_, iterations_);
      if (const std::uint32_t status = context.run(code_, frame); status != 0) {
        record_failure(chunk, status, frame, context.exception);
        continue;
      }
      std::copy_n(frame + layout_.results, result_count(), results_.data() + (chunk - first_) * result_count());
    }
  }

  void record_failure(std::int64_t chunk, std::uint32_t status, const std::uint64_t* frame,
                      std::exception_ptr& exception) {
    if (!goes_backwards_) next_ = end_;  // Otherwise an earlier failure may be still to come.
    const std::scoped_lock lock(failure_mutex_);
    if (status_ != 0 && failed_chunk_ < chunk) return;
    failed_chunk_ = chunk;
    status_ = status;
    std::copy_n(frame + ir::frame::kFailureValues, failure_values_.size(), failure_values_.begin());
    exception_.swap(exception);  // Freeing one may run the host's code, so that waits until the lock is released.
  }

  void record_fork() noexcept {
    status_ = Context::kThrew;
    try {
      throw Error(LW_ERROR_CANCELLED, "the call was cancelled, since a fork left its threads behind");
    } catch (...) {
      exception_ = std::current_exception();
    }
  }

  const jit::Code& code_;
  const threads::ChunkFrame layout_;
  const std::int64_t iterations_;
  const std::int64_t size_;
  const std::int64_t chunks_;
  const std::size_t tasks_;
  SharedContext& shared_;
  const std::size_t frame_stride_;
  std::vector<std::uint64_t> frames_;
  std::vector<std::uint64_t> results_;

  std::int64_t first_ = 0;  // The round's chunks.
  std::int64_t end_ = 0;
  std::atomic<std::int64_t> next_ = 0;
  bool goes_backwards_ = false;

  std::mutex failure_mutex_;
  std::int64_t failed_chunk_ = 0;
  std::uint32_t status_ = 0;
  dsl::FailureValues failure_values_{};
  std::exception_ptr exception_;
};

std::uint64_t join(const threads::Reduction& reduction, std::uint64_t total, std::uint64_t part) {
  const ir::Type type = reduction.type;
  const std::array operands{ir::canonical(type, static_cast<std::int64_t>(total)),
                            ir::canonical(type, static_cast<std::int64_t>(part))};
  return ir::evaluate(reduction.op, type, type, operands);
}

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): small calls never read `values_`
Team::Team(const Kernel& kernel, const Compiled& compiled, std::uint64_t* frame)
    : kernel_(kernel), compiled_(compiled), frame_(frame) {
  frame[frontend::helper::kPass] = reinterpret_cast<std::uintptr_t>(threads::Pass{pass});
  frame[frontend::helper::kShare] = reinterpret_cast<std::uintptr_t>(threads::Share{share});
  frame[frontend::helper::kTake] = reinterpret_cast<std::uintptr_t>(threads::Take{take});
}

void Team::pass(void* context, std::uint64_t value) noexcept {
  Team& team = *Context::of(context).team;
  team.values_[team.passed_++] = value;
}

std::uint64_t Team::take(void* context, std::int64_t reduction) noexcept {
  return Context::of(context).team->values_[reduction];
}

Team::Outcome Team::share(void* context, std::int64_t loop, std::int64_t iterations,
                          std::int64_t work_of_one) noexcept {
  Team& team = *Context::of(context).team;
  team.passed_ = 0;
  if (iterations < 0 || iterations > ir::kMaxExtent) return Outcome::Declined;
  // A prepared call has one thread, so it cuts chunks only where they decide the bits.
  if (Context::of(context).shared.reserve != nullptr && !team.kernel_.function.fast) return Outcome::Declined;
  try {
    return team.run(Context::of(context), loop, iterations, work_of_one);
  } catch (...) {
    return Outcome::Declined;  // No chunk has run yet, and the kernel still has its own loop.
  }
}

Team::Outcome Team::run(Context& caller, std::size_t loop, std::int64_t iterations, std::int64_t work_of_one) {
  const Options& options = kernel_.unit.options;
  const threads::SharedLoop& shared = compiled_.shared_loops[loop];
  const threads::ChunkFrame layout(shared, kernel_.frame_slots);
  const ChunkCode& code = chunk_code(kernel_.unit, kernel_.function, compiled_, loop);

  const std::int64_t forced_size = shared.loop.is_ordered ? 1 : divide_up(iterations, kForcedChunks);
  const std::int64_t size =
      options.force_split ? forced_size : chunk_size(shared.loop, code.grain, iterations, work_of_one);
  if (size >= iterations && !options.force_split) return Outcome::Declined;
  if (caller.shared.reserve != nullptr) return run_in_order(caller, shared, code.code, iterations, size);

  Job job(code, layout, iterations, size, options.threads, caller.shared);
  job.fill_frames(frame_, values_.data() + shared.loop.reductions.size());
  while (!job.is_finished()) {
    const std::span<const std::uint64_t> results = job.run_round(options);
    if (job.status() != 0) {
      std::ranges::copy(job.failure_values(), frame_ + ir::frame::kFailureValues);
      chunk_status_ = job.status();
      caller.exception = job.exception();
      return Outcome::Failed;
    }
    join_results(shared, results);
  }
  return Outcome::Done;
}

Team::Outcome Team::run_in_order(Context& caller, const threads::SharedLoop& shared, const jit::Code& code,
                                 std::int64_t iterations, std::int64_t size) {
  const threads::ChunkFrame layout(shared, kernel_.frame_slots);
  const std::size_t reductions = shared.loop.reductions.size();
  std::uint64_t* frame = caller.shared.reserve->chunk_frame();
  fill_chunk_frame(frame, layout, divide_up(iterations, size), frame_, values_.data() + reductions);
  Context context(caller.shared, nullptr, caller.scratch.rest_of_arena());
  for (std::int64_t begin = 0; begin < iterations; begin += size) {
    frame[layout.begin] = begin;
    frame[layout.end] = std::min(begin + size, iterations);
    if (const std::uint32_t status = context.run(code, frame); status != 0) {
      std::copy_n(frame + ir::frame::kFailureValues, dsl::FailureValues().size(), frame_ + ir::frame::kFailureValues);
      chunk_status_ = status;
      caller.exception = context.exception;
      return Outcome::Failed;
    }
    join_results(shared, {frame + layout.results, reductions});
  }
  return Outcome::Done;
}

void Team::join_results(const threads::SharedLoop& shared, std::span<const std::uint64_t> results) {
  const std::vector<threads::Reduction>& reductions = shared.loop.reductions;
  for (std::size_t k = 0; k < results.size(); ++k) {
    const std::size_t which = k % reductions.size();
    values_[which] = join(reductions[which], values_[which], results[k]);
  }
}

}  // namespace lanewise::runtime
