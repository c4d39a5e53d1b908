#include "analysis/coverage.h"

#include <algorithm>

namespace lanewise::analysis {
namespace {

using ir::Op;
using ir::ValueId;

/// Innermost first.
ir::Values links_of(const ir::Function& function, ValueId access) {
  ir::Values links;
  for (ValueId link = function[access].args[1]; function[link].op == Op::Subscript; link = function[link].args[0]) {
    links.push_back(link);
  }
  return links;
}

/// The loop whose counter is the link's subscript, and runs through its whole extent; or none.
LoopId loop_over(const Analyses& analyses, const ir::Inst& link) {
  const LoopId loop = analyses.evolution.carrier(link.args[1]);
  const auto guard = loop != LoopId::none ? analyses.evolution.guard(loop) : std::nullopt;
  const bool covers = guard && guard->counter == link.args[1] && analyses.function.constant(guard->start) == 0 &&
                      guard->step == 1 && !guard->inclusive && guard->bound == link.args[3];
  return covers && analyses.trip_counts[loop] && analyses.trip_counts[loop]->exact ? loop : LoopId::none;
}

/// Whether a loop has run to its end whenever `block` runs.
bool has_ended(const Analyses& analyses, LoopId loop, BlockId block) {
  const BlockId header = analyses.loops[loop].header;
  const auto targets = analyses.function[header].targets;
  const BlockId exit = targets[analyses.loops.contains(loop, targets[0]) ? 1 : 0];
  return analyses.function[exit].predecessors.size() == 1 && analyses.dominators.dominates(exit, block);
}

bool runs_before(const Analyses& analyses, ValueId first, ValueId second) {
  const ir::Function& function = analyses.function;
  if (function[first].block != function[second].block) {
    return analyses.dominators.dominates(function[first].block, function[second].block);
  }
  while (first != ValueId::none && first != second) first = function[first].next;
  return first == second;
}

/// Whether the sweeping `store` has written the element of `load` by the time that it runs.
bool is_written_first(const Analyses& analyses, ValueId store, std::span<const LoopId> sweep, ValueId load) {
  const ir::Function& function = analyses.function;
  const ir::Values written = links_of(function, store);
  const ir::Values read = links_of(function, load);
  for (LoopId loop : sweep) {
    if (has_ended(analyses, loop, function[load].block)) return true;
    if (!analyses.loops.contains(loop, function[load].block) || read.size() != written.size()) return false;
    for (std::size_t k = 0; k < written.size(); ++k) {
      const ir::Inst& link = function[written[k]];
      const bool is_own_link = analyses.evolution.carrier(link.args[1]) == loop;
      if (link.imm != function[read[k]].imm || (is_own_link && link.args[1] != function[read[k]].args[1])) return false;
    }
  }
  return runs_before(analyses, store, load);
}

}  // namespace

ir::SmallVector<LoopId> sweep_of(const Analyses& analyses, ValueId access) {
  const ir::Function& function = analyses.function;
  const ir::Values links = links_of(function, access);
  if (links.empty() || function.constant(function[links.back()].args[0]) != 0) return {};
  ir::SmallVector<LoopId> nest;
  for (ValueId link : links) {
    nest.push_back(loop_over(analyses, function[link]));
    if (nest.back() == LoopId::none) return {};
  }
  std::ranges::sort(nest);
  for (std::size_t k = 1; k < nest.size(); ++k) {
    if (!analyses.always_runs(analyses.loops[nest[k]].preheader, nest[k - 1])) return {};
  }
  const auto is_fixed = [&](ValueId link) {
    return analyses.evolution.is_invariant(function[link].args[2], nest[0]) &&
           analyses.evolution.is_invariant(function[link].args[3], nest[0]);
  };
  return std::ranges::all_of(links, is_fixed) ? nest : ir::SmallVector<LoopId>{};
}

bool is_overwritten(const Analyses& analyses, ir::ArrayId array) {
  constexpr std::size_t kMostStoresTried = 8;
  const ir::Function& function = analyses.function;
  ir::Values loads;
  ir::Values stores;
  ir::SmallVector<BlockId> returns;
  for (BlockId block : function.order) {
    if (function[block].terminator == ir::Terminator::Return) returns.push_back(block);
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if (inst.array != array) continue;
      if (inst.op == Op::Load) loads.push_back(value);
      if (inst.op == Op::Store && inst.arg_count == 3 && stores.size() < kMostStoresTried) stores.push_back(value);
    }
  }
  return std::ranges::any_of(stores, [&](ValueId store) {
    const ir::SmallVector<LoopId> sweep = sweep_of(analyses, store);
    return !sweep.empty() && analyses.always_runs(function[store].block, sweep.back()) &&
           std::ranges::all_of(returns, [&](BlockId block) { return has_ended(analyses, sweep[0], block); }) &&
           std::ranges::all_of(loads, [&](ValueId load) { return is_written_first(analyses, store, sweep, load); });
  });
}

}  // namespace lanewise::analysis
