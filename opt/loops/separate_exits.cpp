#include "opt/loops/separate_exits.h"

#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using ir::Op;

constexpr std::size_t kMostExitTerms = 8;

/// A branch that leaves its loop if any of some terms is true, or else if any is false.
struct SharedExit {
  BlockId block;
  int leaving_side;
  ValueId counter_test;
  ir::Values others;
};

bool tests_counter(const analysis::Analyses& analyses, LoopId loop, ValueId term) {
  const ir::Function& function = analyses.function;
  const ir::Inst& test = function[term];
  if (ir::info(test.op).signature != ir::Signature::IntCompare) return false;
  const bool left_moves = analyses.evolution.is_invariant(test.args[1], loop);
  if (!left_moves && !analyses.evolution.is_invariant(test.args[0], loop)) return false;
  ValueId moving = test.args[left_moves ? 0 : 1];
  if (ir::is_extension(function[moving].op)) moving = function[moving].args[0];
  return constant_stride(analyses, moving, loop).value_or(0) != 0;
}

std::optional<SharedExit> as_shared_exit(const analysis::Analyses& analyses, BlockId id) {
  const ir::Function& function = analyses.function;
  const ir::Block& block = function[id];
  const LoopId loop = analyses.loops.innermost(id);
  if (loop == LoopId::none || block.terminator != ir::Terminator::Branch) return std::nullopt;
  const Op op = function[block.condition].op;
  if (op != Op::Or && op != Op::And) return std::nullopt;
  SharedExit exit{id, op == Op::Or ? 0 : 1};
  const BlockId target = block.targets[exit.leaving_side];
  if (analyses.loops.contains(loop, target) || fails_at_once(function, target) || !analyses.always_runs(id, loop)) {
    return std::nullopt;
  }

  exit.others = {block.condition};
  for (std::size_t k = 0; k < exit.others.size() && exit.others.size() < kMostExitTerms;) {
    const ir::Inst& term = function[exit.others[k]];
    if (term.op != op) {
      ++k;
      continue;
    }
    exit.others[k] = term.args[0];
    exit.others.push_back(term.args[1]);
  }
  const ValueId* found =
      std::ranges::find_if(exit.others, [&](ValueId term) { return tests_counter(analyses, loop, term); });
  if (found == exit.others.end()) return std::nullopt;
  exit.counter_test = *found;
  exit.others.erase_if([&](ValueId term) { return term == exit.counter_test; });
  return exit.others.empty() ? std::nullopt : std::optional(exit);
}

/// Gives the new block, which tests the other terms.
BlockId separate(ir::Function& function, const SharedExit& exit) {
  const ir::Block old = function[exit.block];
  const BlockId second = function.blocks.add({.terminator = ir::Terminator::Branch,
                                              .cold = old.cold,
                                              .loop_depth = old.loop_depth,
                                              .condition = exit.others[0],
                                              .targets = old.targets,
                                              .predecessors = {exit.block}});
  for (ValueId term : std::span(exit.others).subspan(1)) {
    ir::Inst joined = function[old.condition];
    function.set_args(joined, std::array{function[second].condition, term});
    function[second].condition = function.append(second, joined);
  }
  function[exit.block].condition = exit.counter_test;
  function[exit.block].targets[1 - exit.leaving_side] = second;
  std::ranges::replace(function[old.targets[1 - exit.leaving_side]].predecessors, exit.block, second);

  const BlockId outside = old.targets[exit.leaving_side];
  auto& predecessors = function[outside].predecessors;
  const auto side = std::ranges::find(predecessors, exit.block) - predecessors.begin();
  predecessors.push_back(second);
  for (ValueId phi : phis_of(function, outside)) {
    ir::Values inputs(function.args(phi));
    inputs.push_back(inputs[side]);
    function.set_args(function[phi], inputs);
  }
  return second;
}

}  // namespace

void separate_exits(Kernel& kernel) {
  std::vector<SharedExit> exits;
  for (BlockId block : kernel.function().order) {
    if (auto exit = as_shared_exit(kernel.analyses(), block)) exits.push_back(std::move(*exit));
  }
  if (exits.empty()) return;
  kernel.changed_values();
  ir::Function& function = kernel.edit();
  auto exit = exits.begin();
  for (BlockId block : std::exchange(function.order, {})) {
    function.order.push_back(block);
    if (exit != exits.end() && exit->block == block) function.order.push_back(separate(function, *exit++));
  }
  kernel.replace(copy_with<LoopRewriter>(kernel));
  settle_branches(kernel);
}

}  // namespace lanewise::opt
