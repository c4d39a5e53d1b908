#include "opt/strip_mine.h"

namespace lanewise::opt {

using ir::BlockId;
using ir::Op;
using ir::ValueId;

namespace {

class StripWriter {
 public:
  StripWriter(ir::Function& function, BlockId header, ValueId counter)
      : function_(function), header_(header), preheader_(function[header].predecessors[0]), counter_(counter) {
    const ir::Block outside{.cold = function[header].cold, .loop_depth = function[preheader_].loop_depth};
    strips = {function.blocks.add(outside), function.blocks.add(outside)};
  }

  ValueId append(BlockId block, Op op, ir::Type type, ValueId a, ValueId b) {
    ir::Inst inst{.op = op, .type = type, .imm = op == Op::Phi ? -1 : 0, .line = function_[counter_].line};
    function_.set_args(inst, std::array{a, b});
    return function_.append(block, inst);
  }

  /// Gives the end of the strip.
  ValueId write_top(bool goes_on_from_next, std::int64_t length, ValueId bound) {
    for (ValueId phi : phis_of(function_, header_)) {
      const ValueId later = goes_on_from_next ? function_[phi].args[1] : phi;
      const ValueId first = append(strips.top, Op::Phi, function_[phi].type, function_[phi].args[0], later);
      function_[phi].args[0] = first;
    }
    function_[preheader_].targets[0] = strips.top;
    function_[strips.top].predecessors = {preheader_, strips.between};
    function_[strips.top].terminator = ir::Terminator::Jump;
    function_[strips.top].targets[0] = header_;
    function_[header_].predecessors[0] = strips.top;

    const ir::Type type = function_[counter_].type;
    const ValueId span = function_.insts.add({.op = Op::Const, .type = type, .imm = length});
    const ValueId reach = append(strips.top, Op::Add, type, function_[counter_].args[0], span);
    return append(strips.top, Op::SMin, type, reach, bound);
  }

  /// Puts it on the edge by which `test` leaves the loop.
  Strips write_between(BlockId test, int leaving_side, ValueId has_more) {
    const BlockId exit = std::exchange(function_[test].targets[leaving_side], strips.between);
    ir::Block& between = function_[strips.between];
    between.predecessors = {test};
    between.terminator = ir::Terminator::Branch;
    between.condition = has_more;
    between.targets = {strips.top, exit};
    std::ranges::replace(function_[exit].predecessors, test, strips.between);
    return strips;
  }

  Strips strips;

 private:
  ir::Function& function_;
  BlockId header_;
  BlockId preheader_;
  ValueId counter_;
};

}  // namespace

bool can_strip_mine(const analysis::Analyses& analyses, analysis::LoopId id, std::int64_t length) {
  const ir::Function& function = analyses.function;
  const BlockId header = analyses.loops[id].header;
  const std::optional<analysis::Guard> guard = analyses.evolution.guard(id);
  if (!guard || guard->step < 0 || !guard->is_signed || guard->inclusive) return false;
  if (!analyses.loops.contains(id, function[header].targets[0])) return false;
  const std::int64_t highest = ir::signed_max(function[guard->counter].type);
  if (analyses.ranges[guard->counter].high > highest - length) return false;
  for (ValueId value : function.insts_of(header)) {
    if (function[value].op != Op::Phi && !ir::has(function[value].op, ir::kPure)) return false;
  }
  return true;
}

Strips strip_mine(ir::Function& function, BlockId header, const analysis::Guard& guard, std::int64_t length) {
  StripWriter writer(function, header, guard.counter);
  const ValueId end = writer.write_top(/*goes_on_from_next=*/false, length, guard.bound);
  function[header].condition = writer.append(header, Op::SLt, ir::kBool, guard.counter, end);
  const ValueId has_more = writer.append(writer.strips.between, Op::SLt, ir::kBool, guard.counter, guard.bound);
  return writer.write_between(header, /*leaving_side=*/1, has_more);
}

std::optional<LastTest> find_last_test(const analysis::Analyses& analyses, analysis::LoopId id) {
  constexpr std::int64_t kLongestStep = 1 << 10;
  const ir::Function& function = analyses.function;
  const analysis::Loop& loop = analyses.loops[id];
  const ir::Block& latch = function[loop.latch];
  if (loop.latch == loop.header || latch.first != ValueId::none || latch.predecessors.size() != 1) return std::nullopt;
  const ir::Block& last = function[latch.predecessors[0]];
  if (last.terminator != ir::Terminator::Branch || analyses.loops.contains(id, last.targets[0])) return std::nullopt;
  const ir::Inst& test = function[last.condition];
  if (test.op != Op::Eq || !analyses.evolution.is_invariant(test.args[0], id)) return std::nullopt;
  for (ValueId phi : phis_of(function, loop.header)) {
    if (function[phi].args[1] != test.args[1] || function[phi].type != ir::kI64) continue;
    const std::optional<analysis::Induction> induction = analyses.evolution.induction(phi);
    const std::int64_t step = induction ? induction->step.as_constant().value_or(0) : 0;
    if (step > 0 && step <= kLongestStep) return LastTest{latch.predecessors[0], phi, step};
  }
  return std::nullopt;
}

Strips strip_mine(ir::Function& function, BlockId header, const LastTest& test, std::int64_t length) {
  const ValueId is_at_stop = function[test.block].condition;
  const ValueId stop = function[is_at_stop].args[0];
  const ValueId next = function[is_at_stop].args[1];
  StripWriter writer(function, header, test.counter);
  // If this wraps, the strip is only cut short.
  const ValueId end = writer.write_top(/*goes_on_from_next=*/true, length, stop);
  function[test.block].condition = writer.append(test.block, Op::SLe, ir::kBool, end, next);
  const ValueId has_more = writer.append(writer.strips.between, Op::Ne, ir::kBool, stop, next);
  return writer.write_between(test.block, /*leaving_side=*/0, has_more);
}

}  // namespace lanewise::opt
