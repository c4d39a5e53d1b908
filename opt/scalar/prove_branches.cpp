#include "opt/scalar/prove_branches.h"

namespace lanewise::opt {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;

using BlockSet = ir::Table<BlockId, std::uint8_t>;

/// Whether both ways lead straight to one block, and bring it nothing.
bool makes_no_difference(const ir::Function& function, const ir::Block& block) {
  const auto destination = [&](BlockId target) {
    const ir::Block& arm = function[target];
    return arm.first == ValueId::none && arm.terminator == ir::Terminator::Jump ? arm.targets[0] : target;
  };
  const BlockId first = destination(block.targets[0]);
  const BlockId second = destination(block.targets[1]);
  const auto has_no_phis = [&](BlockId join) { return phis_of(function, join).empty(); };
  return ((first == second || first == block.targets[1]) && has_no_phis(first)) || (second == block.targets[0] && has_no_phis(second));
}

std::optional<bool> outcome_of(Kernel& kernel, BlockId id) {
  const analysis::Analyses& analyses = kernel.analyses();
  const ir::Function& function = kernel.function();
  const ir::Block& block = function[id];
  const LoopId loop = analyses.loops.innermost(id);
  // A header's test gives the counter its range, so it cannot be judged by that range.
  if (loop != LoopId::none && analyses.loops[loop].header == id && analyses.evolution.guard(loop)) return std::nullopt;
  if (!function.constant(block.condition) && makes_no_difference(function, block)) return true;
  for (int side = 0; side < 2; ++side) {
    const bool fails = function[block.targets[side]].terminator == ir::Terminator::Fail;
    if (!fails && kernel.prover().proves(block.condition, side == 0, id)) return side == 0;
  }
  return std::nullopt;
}

/// Says whether any phi had an input from an unreachable block.
bool poison_dead_inputs(ir::Function& function, const BlockSet& is_reachable) {
  bool has_changed = false;
  for (BlockId block : function.order) {
    const auto& predecessors = function[block].predecessors;
    for (std::size_t side = 0; side < predecessors.size(); ++side) {
      if (is_reachable[predecessors[side]] != 0) continue;
      for (ValueId phi : phis_of(function, block)) {
        const ValueId poison = function.insts.add({.op = Op::Poison, .type = function[phi].type});
        function.mutable_args(phi)[side] = poison;
        has_changed = true;
      }
    }
  }
  return has_changed;
}

}  // namespace

void prove_branches(Kernel& kernel) {
  ir::Function& function = kernel.edit();
  BlockSet is_reachable(function.blocks.size());
  is_reachable[BlockId::entry] = 1;
  bool has_settled = false;
  for (BlockId block : function.order) {
    if (is_reachable[block] == 0) continue;
    const bool branches = function[block].terminator == ir::Terminator::Branch;
    if (const std::optional<bool> outcome = branches ? outcome_of(kernel, block) : std::nullopt) {
      function[block].condition = function.insts.add({.op = Op::Const, .type = ir::kBool, .imm = *outcome ? 1 : 0});
      kernel.changed_exits(block);
      has_settled = true;
    }
    for (BlockId target : ir::live_successors(function, block)) is_reachable[target] = 1;
  }
  if (has_settled && poison_dead_inputs(function, is_reachable)) kernel.changed_values();
}

}  // namespace lanewise::opt
