// A caller offers its batch of tasks to free workers, runs tasks itself until none is left, takes back the offers that
// no worker has accepted, and waits for the workers that have. So it never waits for a thread to start or to wake, and
// it finishes on however many threads the system gave, even none.
//
// Each worker has a slot of its own, which changes by compare-and-swap:
//
//   free --(a caller offers)--> its batch --(the worker accepts)--> busy --(no task is left)--> free
//                                   `------(the caller takes it back)--> free
//
// There is no lock, so a forked child only has to forget the workers. Workers live as long as the process.

#include "runtime/call/pool.h"

#include <immintrin.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <new>

#include "runtime/process/background_thread.h"
#include "runtime/process/fork_barrier.h"
#include "runtime/process/futex.h"

namespace lanewise::runtime {
namespace {

/// About what it costs to wake a thread. It bridges the gap between the loops of one kernel, or two calls in a row.
constexpr std::chrono::microseconds kSpinTime{100};
constexpr std::timespec kPauseInterval{.tv_sec = 0, .tv_nsec = 2'000'000};

/// Says whether `is_done` came true in time.
template <class Test>
bool spin_until(Test is_done) {
  const auto end = std::chrono::steady_clock::now() + kSpinTime;
  while (!is_done()) {
    if (std::chrono::steady_clock::now() >= end) return false;
    _mm_pause();
  }
  return true;
}

struct Batch {
  void run_tasks() {
    for (std::size_t index = next++; index < count; index = next++) task(context, index);
  }

  lw_task task = nullptr;
  void* context = nullptr;
  std::size_t count = 0;
  std::atomic<std::size_t> next{0};
  Futex helpers{0};  // The workers that hold an offer of it, or run it.
};

/// Stands in the slot of a worker that has accepted a batch.
constinit Batch busy;

class alignas(64) Worker {
 public:
  /// Says whether it was free.
  bool offer(Batch& batch) {
    if (slot_.load(std::memory_order_relaxed) != nullptr) return false;
    ++batch.helpers;
    if (!replace(nullptr, &batch)) {
      --batch.helpers;
      return false;
    }
    if (is_asleep_.exchange(0) != 0) wake_all(&is_asleep_);
    return true;
  }

  void take_back(Batch& batch) {
    if (slot_.load(std::memory_order_relaxed) == &batch && replace(&batch, nullptr)) --batch.helpers;
  }

  [[noreturn]] static void* run(void* worker) {
    while (true) static_cast<Worker*>(worker)->help_once();
  }

  Worker* older = nullptr;

 private:
  bool replace(Batch* expected, Batch* desired) { return slot_.compare_exchange_strong(expected, desired); }

  void help_once() {
    if (!spin_until([&] { return slot_ != nullptr; })) {
      // In this order, an offer made now is either seen here or sees that it must wake us.
      is_asleep_ = 1;
      if (slot_ == nullptr) sleep_on(is_asleep_, 1);
      is_asleep_ = 0;
    }
    Batch* batch = slot_;
    if (batch == nullptr || !replace(batch, &busy)) return;
    batch->run_tasks();
    slot_ = nullptr;
    Futex* helpers = &batch->helpers;
    if (--*helpers == 0) wake_all(helpers);
  }

  std::atomic<Batch*> slot_{nullptr};
  Futex is_asleep_{0};
};

std::atomic<Worker*> newest_worker{nullptr};
std::atomic<std::size_t> worker_count{0};

void forget_workers() {
  newest_worker = nullptr;
  worker_count = 0;
}

[[maybe_unused]] const int registered = pthread_atfork(nullptr, nullptr, forget_workers);

/// Null if the system refuses.
Worker* start_worker() {
  std::unique_ptr<Worker> worker(new (std::nothrow) Worker);
  if (worker == nullptr || !start_background_thread(Worker::run, worker.get())) return nullptr;
  while (!newest_worker.compare_exchange_weak(worker->older, worker.get())) continue;
  return worker.release();
}

/// The pool grows to the most that one batch has wanted. Callers that overlap share those workers.
void recruit(Batch& batch) {
  const std::size_t wanted = batch.count - 1;
  std::size_t found = 0;
  for (Worker* worker = newest_worker; worker != nullptr && found < wanted; worker = worker->older) {
    if (worker->offer(batch)) ++found;
  }
  for (std::size_t count = worker_count; count < wanted; count = worker_count) {
    if (!worker_count.compare_exchange_weak(count, count + 1)) continue;
    Worker* worker = start_worker();
    if (worker == nullptr) {
      --worker_count;
      return;
    }
    worker->offer(batch);
  }
}

}  // namespace

bool run_on_pool(lw_task task, void* context, std::size_t count, const StopFlag* stop) noexcept {
  const std::uint32_t generation = process_generation();
  Batch batch{task, context, count};
  if (count > 1 && !is_thread_free()) recruit(batch);
  batch.run_tasks();
  for (Worker* worker = newest_worker; worker != nullptr; worker = worker->older) worker->take_back(batch);
  if (spin_until([&] { return batch.helpers == 0; })) return true;
  for (std::uint32_t helpers = batch.helpers; helpers != 0; helpers = batch.helpers) {
    if (process_generation() != generation) return false;
    sleep_on(batch.helpers, helpers, stop != nullptr ? &kPauseInterval : nullptr);
    if (stop != nullptr) stop->serve_pause();
  }
  return true;
}

}  // namespace lanewise::runtime
