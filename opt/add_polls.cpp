#include "opt/add_polls.h"

#include "analysis/analyses.h"
#include "opt/strip_mine.h"

namespace lanewise::opt {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;

/// Of one loop without a poll, in the units of `ir::weight`.
constexpr std::int64_t kMostUnpolledWork = 1 << 14;
constexpr std::int64_t kBriefTrips = 256;
/// A loop with no more work in an iteration than this would notice a poll in each.
constexpr std::int64_t kMostWorkToStripMine = 48;
constexpr std::int64_t kStripLength = 4096;

struct Poll {
  LoopId loop;
  ir::SourceLoop place;
  bool needs_fence = false;  // The loop makes streaming stores, and a stop skips the fence after it.
  std::optional<analysis::Guard> strip_guard;
  std::optional<LastTest> strip_test;

  bool has_strips() const { return strip_guard || strip_test; }
};

/// What one iteration of a loop does, with its inner loops.
struct Iteration {
  std::int64_t work = 1;
  bool calls = false;  // The host's function may take any time.
  bool streams = false;
};

/// The most iterations that a loop can run, if they are few enough to matter here.
std::optional<std::int64_t> most_trips(const analysis::Analyses& analyses, LoopId loop) {
  const auto& count = analyses.trip_counts[loop];
  if (!count) return std::nullopt;
  // The ranges of the ends will do, where their difference is right only modulo the counter's width.
  const analysis::Guard guard = *analyses.evolution.guard(loop);
  const analysis::Interval low = analyses.ranges[guard.step > 0 ? guard.start : guard.bound];
  const analysis::Interval high = analyses.ranges[guard.step > 0 ? guard.bound : guard.start];
  const analysis::Interval modest{guard.is_signed ? -kMostUnpolledWork : 0, kMostUnpolledWork};
  if (low.within(modest) && high.within(modest))
    return std::max<std::int64_t>(high.high - low.low, 0) / count->stride + 1;
  return count->constant && *count->constant <= kMostUnpolledWork ? count->constant : std::nullopt;
}

/// A loop that the user did not write, such as that over the blocks of a `sum`, counts as the one inside it, or else
/// as the start of its line.
ir::SourceLoop place_of(const analysis::Analyses& analyses, LoopId id) {
  const ir::Function& function = analyses.function;
  const analysis::Loop& loop = analyses.loops[id];
  for (BlockId block : loop.blocks) {
    if (function[block].source_loop >= 0) return function.info->loops[function[block].source_loop];
  }
  const ValueId first = function[loop.header].first;
  return {.line = first == ValueId::none ? 0 : function[first].line, .column = 1};
}

/// Strips cost a few instructions on each entry, which a loop that mostly runs a few times would not win back.
bool is_worth_strips(const analysis::Analyses& analyses, LoopId id, const Iteration& iteration) {
  constexpr float kFewestTrips = 32;
  if (!analyses.loops[id].children.empty() || iteration.work > kMostWorkToStripMine) return false;
  if (!can_strip_mine(analyses, id, kStripLength)) return false;
  const ValueId start = analyses.evolution.guard(id)->start;
  const bool follows_vectors =
      analyses.function[start].op == Op::Phi && analyses.evolution.carrier(start) == LoopId::none;
  return !follows_vectors && expected_trips(analyses, id) >= kFewestTrips;
}

/// The same for a vector loop, which lies in no other loop of the source.
std::optional<LastTest> test_if_worth_strips(const analysis::Analyses& analyses, LoopId id,
                                             const Iteration& iteration) {
  const analysis::Loops& loops = analyses.loops;
  if (!loops[id].children.empty() || iteration.calls || iteration.work > kMostWorkToStripMine) return std::nullopt;
  for (LoopId outer = loops[id].parent; outer != LoopId::none; outer = loops[outer].parent) {
    if (analyses.function[loops[outer].header].source_loop != analyses.function[loops[id].header].source_loop)
      return std::nullopt;
  }
  return find_last_test(analyses, id);
}

std::vector<Poll> choose_polls(const analysis::Analyses& analyses) {
  const ir::Function& function = analyses.function;
  const auto& loops = analyses.loops.all();
  ir::Table<LoopId, Iteration> iterations(loops.size());
  for (BlockId block : function.order) {
    const LoopId loop = analyses.loops.innermost(block);
    if (loop == LoopId::none) continue;
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      iterations[loop].work += ir::weight(inst.op);
      iterations[loop].calls |= inst.op == Op::Call;
      iterations[loop].streams |= inst.op == Op::Store && (inst.flags & ir::kStreaming) != 0;
    }
  }

  std::vector<Poll> polls;
  // Inner loops come first, and each adds to its parent's work the most that it does without a poll.
  for (std::size_t k = loops.size(); k-- > 0;) {
    const auto id = static_cast<LoopId>(k);
    const analysis::Loop& loop = loops[id];
    const Iteration& iteration = iterations[id];
    std::int64_t work = iteration.work;
    if (function[loop.header].is_brief) {
      work = std::min(work * kBriefTrips, kMostUnpolledWork);
    } else if (const auto trips = most_trips(analyses, id);
               trips && !iteration.calls && *trips * work <= kMostUnpolledWork) {
      work *= *trips;
    } else {
      polls.push_back({id, place_of(analyses, id), iteration.streams});
      if (is_worth_strips(analyses, id, iteration)) {
        polls.back().strip_guard = analyses.evolution.guard(id);
      } else {
        polls.back().strip_test = test_if_worth_strips(analyses, id, iteration);
      }
      if (polls.back().has_strips()) work *= kStripLength;
    }
    if (loop.parent == LoopId::none) continue;
    iterations[loop.parent].work += work;
    iterations[loop.parent].calls |= iteration.calls;
    iterations[loop.parent].streams |= iteration.streams;
  }
  return polls;
}

/// Adds blocks to a function, and keeps them until they can all be put into its order at once.
class PollWriter {
 public:
  PollWriter(ir::Function& function, const analysis::Loops& loops, std::int64_t site)
      : function_(function),
        loops_(loops),
        site_(site),
        positions_(ir::block_positions(function)),
        added_(function.order.size()) {}

  void add(const Poll& poll) {
    const analysis::Loop& loop = loops_[poll.loop];
    const std::array targets = function_[loop.header].targets;
    const auto stays = [&](BlockId target) { return target != loop.header && loops_.contains(poll.loop, target); };
    if (poll.strip_guard && comes_after(targets[1], loop.latch)) {
      poll_between(poll, strip_mine(function_, loop.header, *poll.strip_guard, kStripLength));
    } else if (const auto& test = poll.strip_test; test && comes_after(function_[test->block].targets[0], loop.latch)) {
      poll_between(poll, strip_mine(function_, loop.header, *test, kStripLength * test->step));
    } else if (function_[loop.header].terminator == ir::Terminator::Branch && stays(targets[0]) != stays(targets[1]) &&
               loop.latch != loop.header) {
      // The latch keeps its jump, in whose place the back end repeats the header's test.
      poll_on_edge(poll, loop.header, targets[stays(targets[0]) ? 0 : 1], loop.header);
    } else {
      poll_on_edge(poll, loop.latch, loop.header, loop.latch);
    }
  }

  void finish() {
    for (BlockId block : std::exchange(function_.order, {})) {
      const Added& added = added_[positions_[block]];
      if (added.before != BlockId::none) function_.order.push_back(added.before);
      function_.order.push_back(block);
      function_.order.insert(function_.order.end(), added.after.begin(), added.after.end());
    }
  }

 private:
  /// Around one of the old blocks.
  struct Added {
    BlockId before = BlockId::none;
    ir::SmallVector<BlockId> after;
  };

  bool comes_after(BlockId block, BlockId other) const {
    return positions_.contains(block) && positions_[block] > positions_[other];
  }

  void poll_between(const Poll& poll, Strips strips) {
    const analysis::Loop& loop = loops_[poll.loop];
    added_[positions_[loop.header]].before = strips.top;
    added_[positions_[loop.latch]].after.push_back(strips.between);
    poll_on_edge(poll, strips.between, strips.top, loop.latch);
  }

  /// The new blocks follow the old block `anchor`.
  void poll_on_edge(const Poll& poll, BlockId from, BlockId to, BlockId anchor) {
    const BlockId test = split_edge(from, to);
    const BlockId resume = split_edge(test, to);
    const BlockId stop = add_stop_block(poll, test);
    function_[test].condition = function_.append(test, {.op = Op::Stopped, .type = ir::kBool, .line = poll.place.line});
    function_[test].terminator = ir::Terminator::Branch;
    function_[test].targets = {stop, resume};
    added_[positions_[anchor]].after.append(std::array{test, stop, resume});
  }

  BlockId split_edge(BlockId from, BlockId to) {
    const BlockId block = function_.blocks.add({.terminator = ir::Terminator::Jump,
                                                .cold = function_[from].cold,
                                                .loop_depth = function_[from].loop_depth,
                                                .targets = {to, BlockId::none},
                                                .predecessors = {from}});
    std::ranges::replace(function_[from].targets, to, block);
    std::ranges::replace(function_[to].predecessors, from, block);
    return block;
  }

  BlockId add_stop_block(const Poll& poll, BlockId test) {
    const BlockId block =
        function_.blocks.add({.terminator = ir::Terminator::Fail, .cold = true, .predecessors = {test}});
    const std::uint32_t line = poll.place.line;
    const auto constant = [&](std::int64_t value) {
      return function_.insts.add({.op = Op::Const, .type = ir::kI64, .imm = value});
    };
    if (poll.needs_fence) function_.append(block, {.op = Op::StoreFence, .type = ir::kVoid, .line = line});
    ir::Inst failure{.op = Op::Fail, .type = ir::kVoid, .imm = site_, .line = line};
    function_.set_args(failure, std::array{constant(line), constant(poll.place.column)});
    function_.append(block, failure);
    return block;
  }

  ir::Function& function_;
  const analysis::Loops& loops_;
  std::int64_t site_;
  ir::Table<BlockId, std::uint32_t> positions_;
  std::vector<Added> added_;  // By position.
};

}  // namespace

void add_polls(ir::Function& function, std::int64_t site) {
  const analysis::Analyses analyses(function);
  const std::vector<Poll> polls = choose_polls(analyses);
  PollWriter writer(function, analyses.loops, site);
  for (const Poll& poll : polls) writer.add(poll);
  writer.finish();
  if (std::ranges::any_of(polls, &Poll::has_strips)) ir::remove_dead_code(function);
}

}  // namespace lanewise::opt
