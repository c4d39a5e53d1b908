#include "opt/strip_mine.h"

namespace lanewise::opt {

using ir::BlockId;
using ir::Op;
using ir::ValueId;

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
  const BlockId preheader = function[header].predecessors[0];
  const BlockId exit = function[header].targets[1];
  const ir::Block outside{.cold = function[header].cold, .loop_depth = function[preheader].loop_depth};
  const BlockId top = function.blocks.add(outside);
  const BlockId between = function.blocks.add(outside);
  const ir::Type type = function[guard.counter].type;
  const std::uint32_t line = function[guard.counter].line;
  const auto append = [&](BlockId block, Op op, ir::Type result, ValueId a, ValueId b) {
    ir::Inst inst{.op = op, .type = result, .imm = op == Op::Phi ? -1 : 0, .line = line};
    function.set_args(inst, std::array{a, b});
    return function.append(block, inst);
  };

  for (ValueId phi : phis_of(function, header)) {
    const ValueId first = append(top, Op::Phi, function[phi].type, function[phi].args[0], phi);
    function[phi].args[0] = first;
  }
  const ValueId span = function.insts.add({.op = Op::Const, .type = type, .imm = length});
  const ValueId reach = append(top, Op::Add, type, function[guard.counter].args[0], span);
  const ValueId end = append(top, Op::SMin, type, reach, guard.bound);
  function[preheader].targets[0] = top;
  function[top].predecessors = {preheader, between};
  function[top].terminator = ir::Terminator::Jump;
  function[top].targets[0] = header;

  function[header].predecessors[0] = top;
  function[header].condition = append(header, Op::SLt, ir::kBool, guard.counter, end);
  function[header].targets[1] = between;

  function[between].predecessors = {header};
  function[between].terminator = ir::Terminator::Branch;
  function[between].condition = append(between, Op::SLt, ir::kBool, guard.counter, guard.bound);
  function[between].targets = {top, exit};
  std::ranges::replace(function[exit].predecessors, header, between);
  return {top, between};
}

}  // namespace lanewise::opt
