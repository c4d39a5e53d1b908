#include "opt/prepare/prove.h"

namespace lanewise::opt {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;

std::optional<bool> outcome_of(BlockId id, const analysis::Analyses& analyses, const analysis::Prover& prover) {
  const ir::Function& function = analyses.function;
  const ir::Block& block = function[id];
  const LoopId loop = analyses.loops.innermost(id);
  // A header's test gives the counter its range, so it cannot be judged by that range.
  if (loop != LoopId::none && analyses.loops[loop].header == id && analyses.evolution.guard(loop)) return std::nullopt;
  for (int side = 0; side < 2; ++side) {
    const bool fails = function[block.targets[side]].terminator == ir::Terminator::Fail;
    if (!fails && prover.proves(block.condition, side == 0, id)) return side == 0;
  }
  return std::nullopt;
}

void make_divisions_unsigned(ir::Function& function, const analysis::Ranges& ranges, BlockId block) {
  for (ir::ValueId value : function.insts_of(block)) {
    ir::Inst& inst = function[value];
    if (inst.op != Op::SDiv && inst.op != Op::SRem) continue;
    // Only ranges will do: a later pass may move the division out from under a branch.
    if (ranges[inst.args[0]].low < 0 || ranges[inst.args[1]].low < 0) continue;
    inst.op = inst.op == Op::SDiv ? Op::UDiv : Op::URem;
  }
}

}  // namespace

void prove_branches(ir::Function& function, analysis::Analyses& analyses, const analysis::Prover& prover) {
  for (BlockId id : function.order) {
    if (!analyses.dominators.reachable(id)) continue;
    make_divisions_unsigned(function, analyses.ranges, id);
    if (function[id].terminator != ir::Terminator::Branch) continue;
    const std::optional<bool> outcome = outcome_of(id, analyses, prover);
    if (!outcome) continue;
    function[id].condition = function.insts.add({.op = Op::Const, .type = ir::kBool, .imm = *outcome ? 1 : 0});
    for (LoopId loop = analyses.loops.innermost(id); loop != LoopId::none; loop = analyses.loops[loop].parent) {
      analyses.trip_counts.invalidate(loop);
    }
  }
}

}  // namespace lanewise::opt
