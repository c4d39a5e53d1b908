#include "opt/add_polls.h"

#include "analysis/analyses.h"

namespace lanewise::opt {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;

/// Of one loop without a poll, in the units of `ir::weight`.
constexpr std::int64_t kMostUnpolledWork = 1 << 14;
constexpr std::int64_t kBriefTrips = 256;

struct Poll {
  BlockId header = BlockId::none;
  ir::SourceLoop place;
  bool needs_fence = false;  // The loop makes streaming stores, and a stop skips the fence after it.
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

/// The poll that each latch needs, if any.
ir::Table<BlockId, Poll> choose_polls(const ir::Function& function) {
  const analysis::Analyses analyses(function);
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

  ir::Table<BlockId, Poll> polls(function.blocks.size());
  // Inner loops come first, and add to their parent's work. One that polls adds an iteration, since it may not go
  // round.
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
      polls[loop.latch] = {loop.header, place_of(analyses, id), iteration.streams};
    }
    if (loop.parent == LoopId::none) continue;
    iterations[loop.parent].work += work;
    iterations[loop.parent].calls |= iteration.calls;
    iterations[loop.parent].streams |= iteration.streams;
  }
  return polls;
}

BlockId add_stop_block(ir::Function& function, const Poll& poll, std::int64_t site) {
  const BlockId block = function.blocks.add({.terminator = ir::Terminator::Fail, .cold = true});
  const auto constant = [&](std::int64_t value) {
    return function.insts.add({.op = Op::Const, .type = ir::kI64, .imm = value});
  };
  if (poll.needs_fence) function.append(block, {.op = Op::StoreFence, .type = ir::kVoid, .line = poll.place.line});
  ir::Inst failure{.op = Op::Fail, .type = ir::kVoid, .imm = site, .line = poll.place.line};
  function.set_args(failure, std::array{constant(poll.place.line), constant(poll.place.column)});
  function.append(block, failure);
  return block;
}

/// Puts a new block on the edge from `latch` to `header`.
BlockId split_back_edge(ir::Function& function, BlockId latch, BlockId header) {
  const BlockId block = function.blocks.add({.terminator = ir::Terminator::Jump,
                                             .cold = function[latch].cold,
                                             .loop_depth = function[header].loop_depth,
                                             .targets = {header, BlockId::none},
                                             .predecessors = {latch}});
  std::ranges::replace(function[latch].targets, header, block);
  function[header].predecessors[1] = block;
  function.order.push_back(block);
  return block;
}

void add_poll(ir::Function& function, BlockId latch, const Poll& poll, std::int64_t site) {
  if (function[latch].terminator != ir::Terminator::Jump) latch = split_back_edge(function, latch, poll.header);
  const BlockId stop = add_stop_block(function, poll, site);
  function[stop].loop_depth = function[latch].loop_depth;
  function[stop].predecessors.push_back(latch);
  function.order.push_back(stop);
  const BlockId resume = split_back_edge(function, latch, poll.header);

  const ValueId is_stopped = function.append(latch, {.op = Op::Stopped, .type = ir::kBool, .line = poll.place.line});
  function[latch].terminator = ir::Terminator::Branch;
  function[latch].condition = is_stopped;
  function[latch].targets = {stop, resume};
}

}  // namespace

void add_polls(ir::Function& function, std::int64_t site) {
  const ir::Table<BlockId, Poll> polls = choose_polls(function);
  for (BlockId block : std::exchange(function.order, {})) {
    function.order.push_back(block);
    if (polls[block].header != BlockId::none) add_poll(function, block, polls[block], site);
  }
}

}  // namespace lanewise::opt
