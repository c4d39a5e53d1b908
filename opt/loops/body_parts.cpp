#include "opt/loops/body_parts.h"

#include "analysis/recurrences.h"
#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using ir::Op;

constexpr std::size_t kMostTerms = 64;

bool add_exits_and_stores(const analysis::Analyses& analyses, Repeats& parts) {
  const ir::Function& function = analyses.function;
  const analysis::Loop& loop = analyses.loops[parts.loop];
  for (BlockId id : loop.blocks) {
    if (!analyses.dominators.reachable(id)) continue;
    const bool always_runs = id != loop.header && analyses.always_runs(id, parts.loop);
    for (ValueId value : function.insts_of(id)) {
      const ir::Inst& inst = function[value];
      if (ir::has(inst.op, ir::kPure) || inst.op == Op::Phi) continue;
      if (!always_runs || !is_plain_access(inst)) return false;
      if (inst.op == Op::Store) parts.stores.push_back(value);
    }
    for (BlockId target : ir::live_successors(function, id)) {
      if (id == loop.header || analyses.loops.contains(parts.loop, target)) continue;
      if (!always_runs) return false;
      parts.exits.push_back({function[id].condition, target == function[id].targets[0]});
    }
  }
  return true;
}

/// Adds `term` for each of the values that `op` joins to make `value`.
void add_leaves(const ir::Function& function, Op op, ValueId value, Repeats::Term term,
                std::vector<Repeats::Term>& terms) {
  for (ir::Values pending{value}; !pending.empty();) {
    const ValueId next = pending.back();
    pending.pop_back();
    const ir::Inst& inst = function[next];
    const bool may_regroup = !inst.type.is_float() || (inst.flags & ir::kFast) != 0;
    if (inst.op == op && may_regroup && terms.size() + pending.size() <= kMostTerms) {
      pending.append(std::array{inst.args[1], inst.args[0]});
    } else {
      term.operands = {next};
      terms.push_back(term);
    }
  }
}

/// Follows the reduction back from its next value, through folds and through `if`s that hold one fold each.
bool add_terms(const analysis::Analyses& analyses, const analysis::Recurrences& recurrences, ValueId phi,
               Repeats& parts) {
  const ir::Function& function = analyses.function;
  const std::optional<analysis::Reduction> reduction = recurrences.reduction(phi);
  if (!reduction || !reduction->is_order_free()) return false;
  const ir::Values links = recurrences.reach(phi);
  const auto is_link = [&](ValueId value) { return links.contains(value); };
  const auto link_before = [&](ValueId fold) {
    const bool is_assignment = function[fold].op == Op::Phi || function[fold].op == Op::Select;
    return reduction->folds.contains(fold) && !is_assignment ? *std::ranges::find_if(function.args(fold), is_link)
                                                             : ValueId::none;
  };
  for (ValueId link = function[phi].args[1]; link != phi;) {
    Repeats::Term term{phi, link};
    if (const ir::Values choice = as_select(analyses, link); !choice.empty()) {
      term.condition = {choice[0], link_before(choice[1]) == choice[2]};
      term.fold = choice[term.condition.outcome ? 1 : 2];
      if (link_before(term.fold) != choice[term.condition.outcome ? 2 : 1]) return false;
    }
    link = link_before(term.fold);
    if (link == ValueId::none || parts.terms.size() > kMostTerms) return false;
    const ir::Inst& fold = function[term.fold];
    if (fold.block == function[phi].block) return false;  // The header runs once more than the rest.
    if (fold.op == Op::Fma) {
      term.operands = {fold.args[0], fold.args[1]};
      parts.terms.push_back(term);
    } else {
      add_leaves(function, reduction->op, fold.args[fold.args[0] == link ? 1 : 0], term, parts.terms);
    }
  }
  return parts.terms.size() <= kMostTerms;
}

}  // namespace

std::optional<Repeats> take_apart(const analysis::Analyses& analyses, LoopId loop) {
  Repeats parts{loop, 1};
  if (!add_exits_and_stores(analyses, parts)) return std::nullopt;
  std::optional<analysis::Recurrences> recurrences;
  for (ValueId phi : phis_of(analyses.function, analyses.loops[loop].header)) {
    if (analyses.evolution.induction(phi) || analyses.function[phi].args[1] == phi) continue;
    if (!recurrences) recurrences.emplace(analyses, loop);
    if (!add_terms(analyses, *recurrences, phi, parts)) return std::nullopt;
  }
  return parts;
}

}  // namespace lanewise::opt
