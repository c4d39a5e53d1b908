#include "analysis/prover.h"

#include "analysis/growth.h"
#include "analysis/quotients.h"

namespace lanewise::analysis {

using ir::BlockId;
using ir::Op;
using ir::ValueId;

namespace {

constexpr int kNoFact = -1;
constexpr int kDeepestProof = 5;
constexpr int kMostSteps = 48;
constexpr int kMostFactsTried = 32;

}  // namespace

Prover::Prover(const Analyses& analyses) : analyses_(analyses), lists_(analyses.function.blocks.size(), kNoFact) {
  const ir::Function& function = analyses.function;
  facts_.reserve(8);
  for (BlockId id : function.order) {
    if (id == BlockId::entry || !analyses.dominators.reachable(id)) continue;
    const BlockId parent = analyses.dominators.parent(id);
    const ir::Block& above = function[parent];
    int list = lists_[parent];
    if (above.terminator == ir::Terminator::Branch && function[id].predecessors.size() == 1) {
      // What checks establish is seldom of use, and would bury the facts that are.
      const auto fails = [&](BlockId target) { return function[target].terminator == ir::Terminator::Fail; };
      if (!fails(above.targets[0]) && !fails(above.targets[1])) learn(above.condition, above.targets[0] == id, list);
    }
    learn_counter(id, list);
    lists_[id] = list;
  }
}

void Prover::learn(ValueId condition, bool outcome, int& list) {
  const ir::Inst& test = analyses_.function[condition];
  if (!ir::is_comparison(test.op) || analyses_.function[test.args[0]].type != ir::kI64) return;
  const ValueId low = test.args[outcome ? 0 : 1];
  const ValueId high = test.args[outcome ? 1 : 0];
  const auto add = [&](Polynomial fact) {
    facts_.push_back({std::move(fact), list});
    list = static_cast<int>(facts_.size()) - 1;
  };
  if (test.op == Op::SLt || test.op == Op::SLe) {
    add(gap(low, high, (test.op == Op::SLe) == outcome));
  } else if ((test.op == Op::ULt || test.op == Op::ULe) && analyses_.ranges[high].low >= 0) {
    add(gap(low, high, (test.op == Op::ULe) == outcome));
    add(exact(low));
  }
}

void Prover::learn_counter(BlockId header, int& list) {
  const LoopId loop = analyses_.loops.innermost(header);
  if (loop == LoopId::none || analyses_.loops[loop].header != header) return;
  const auto guard = analyses_.evolution.guard(loop);
  if (!guard || analyses_.function[guard->counter].type != ir::kI64 || !analyses_.ranges.never_wraps(*guard)) return;
  const auto add = [&](Polynomial fact) {
    facts_.push_back({std::move(fact), list});
    list = static_cast<int>(facts_.size()) - 1;
  };
  const Polynomial progress =
      guard->step > 0 ? gap(guard->start, guard->counter, true) : gap(guard->counter, guard->start, true);
  // A cursor keeps pace with the counter, as `count <= i` in a filter. Its range shows that it has not wrapped.
  for (ValueId phi : phis_of(analyses_.function, header)) {
    if (phi == guard->counter || analyses_.function[phi].type != ir::kI64 || !analyses_.ranges[phi].fits_signed(62))
      continue;
    const std::optional<Interval> growth = growth_of(analyses_.function, analyses_.evolution, phi);
    if (!growth) continue;
    const Polynomial grown = Polynomial{}.add(gap(analyses_.function[phi].args[0], phi, true), std::abs(guard->step));
    add(Polynomial(grown).add(progress, -growth->low));
    add((Polynomial{} - grown).add(progress, growth->high));
  }
  add(progress);
}

Polynomial Prover::exact(ValueId value) const {
  Polynomial polynomial = analyses_.evolution.polynomial(value);
  return analyses_.ranges.of(polynomial) ? polynomial : Polynomial::atom(value);
}

/// At least zero exactly when a < b, or a <= b.
Polynomial Prover::gap(ValueId a, ValueId b, bool or_equal) const {
  Polynomial difference = exact(b) - exact(a);
  difference.add(or_equal ? 0 : -1);
  return difference;
}

bool Prover::at_least_zero(const Polynomial& goal, BlockId block) const {
  int budget = kMostSteps;
  return search(goal, lists_[block], kDeepestProof, budget);
}

bool Prover::search(const Polynomial& goal, int list, int depth, int& budget) const {
  if (goal.wrapped || --budget < 0) return false;
  if (const auto range = analyses_.ranges.of(goal); range && range->low >= 0) return true;
  if (depth == 0) return false;

  // The latest atom is bounded in terms of earlier ones, so it goes first.
  for (std::size_t k = goal.terms.size(); k-- > 0;) {
    const Term& term = goal.terms[k];
    const auto follows_from = [&](const Polynomial& fact) {
      const std::int64_t coefficient = fact.coefficient_of(term.factors);
      if (coefficient == 0 || (coefficient > 0) != (term.coefficient > 0) || term.coefficient == INT64_MIN)
        return false;
      if (term.coefficient % coefficient != 0) return false;
      Polynomial rest = goal;
      return search(rest.add(fact, -(term.coefficient / coefficient)), list, depth - 1, budget);
    };
    // For an integer, goal >= 0 says the same as scale * goal + scale - 1 >= 0.
    const auto follows_when_scaled = [&](const Polynomial& fact, std::int64_t scale) {
      if (term.coefficient != 1 && term.coefficient != -1) return false;
      return search(Polynomial{scale - 1}.add(goal, scale).add(fact, -1), list, depth - 1, budget);
    };
    int tried = 0;
    for (int at = list; at != kNoFact && tried++ < kMostFactsTried; at = facts_[at].previous) {
      if (follows_from(facts_[at].polynomial)) return true;
    }
    if (!term.is_linear()) continue;
    const ValueId atom = term.factors[0];
    const ir::Inst& inst = analyses_.function[atom];
    if (inst.type != ir::kI64) continue;
    // A shift, or a quotient of what is not negative, is rounded down, by less than 1.
    if (const std::int64_t divisor = constant_divisor(analyses_.function, inst);
        divisor > 1 && (inst.op == Op::AShr || analyses_.ranges[inst.args[0]].low >= 0)) {
      const Polynomial remainder = exact(inst.args[0]).add(Polynomial::atom(atom), -divisor);
      const Polynomial fact = term.coefficient < 0 ? remainder : Polynomial{divisor - 1} - remainder;
      if (term.coefficient % divisor == 0 ? follows_from(fact) : follows_when_scaled(fact, divisor)) return true;
    }
    if (inst.op != Op::SMin && inst.op != Op::SMax) continue;
    for (ValueId operand : {inst.args[0], inst.args[1]}) {
      if (follows_from(inst.op == Op::SMin ? gap(atom, operand, true) : gap(operand, atom, true))) return true;
    }
  }
  return false;
}

bool Prover::less(ValueId a, ValueId b, bool or_equal, BlockId block) const {
  const Interval left = analyses_.ranges[a];
  const Interval right = analyses_.ranges[b];
  if (or_equal ? left.high <= right.low : left.high < right.low) return true;
  return analyses_.function[a].type == ir::kI64 && at_least_zero(gap(a, b, or_equal), block);
}

bool Prover::not_negative(ValueId value, BlockId block) const {
  if (analyses_.ranges[value].low >= 0) return true;
  return analyses_.function[value].type == ir::kI64 && at_least_zero(exact(value), block);
}

bool Prover::in_bounds(ValueId index, ValueId extent, BlockId block) const {
  const Interval range = analyses_.ranges[index];
  if (range.low >= 0 && range.high < analyses_.ranges[extent].low) return true;
  const ir::Inst& inst = analyses_.function[index];
  if (inst.type != ir::kI64) return false;
  if ((inst.op == Op::URem || inst.op == Op::SRem) && inst.args[1] == extent) {
    return (inst.op == Op::URem || not_negative(inst.args[0], block)) && at_least_zero(exact(extent).add(-1), block);
  }
  if (inst.op == Op::Select && analyses_.function.constant(inst.args[2]) == 0) {
    const ir::Inst& test = analyses_.function[inst.args[0]];
    const bool wraps_to_zero = test.op == Op::ULt && test.args[0] == inst.args[1] && test.args[1] == extent;
    if (wraps_to_zero) return at_least_zero(exact(extent).add(-1), block);
  }
  // A polynomial that lies in 0..extent cannot have wrapped, so here it need not be known to be exact.
  const Polynomial position = analyses_.evolution.polynomial(index);
  Polynomial room = exact(extent) - position;
  return at_least_zero(room.add(-1), block) && at_least_zero(position, block);
}

bool Prover::in_bounds(ValueId chain, BlockId block) const {
  const ir::Function& function = analyses_.function;
  if (function[chain].op != Op::Subscript) return false;
  for (; function[chain].op == Op::Subscript; chain = function[chain].args[0]) {
    if (!in_bounds(function[chain].args[1], function[chain].args[3], block)) return false;
  }
  return true;
}

bool Prover::proves(ValueId condition, bool outcome, BlockId block) const {
  const ir::Inst& test = analyses_.function[condition];
  if (ir::info(test.op).signature != ir::Signature::IntCompare) return false;
  const ValueId low = test.args[outcome ? 0 : 1];
  const ValueId high = test.args[outcome ? 1 : 0];
  const bool or_equal = (test.op == Op::SLe || test.op == Op::ULe) == outcome;
  switch (test.op) {
    case Op::SLt:
    case Op::SLe: return less(low, high, or_equal, block);
    case Op::ULt:
    case Op::ULe:
      return or_equal ? not_negative(low, block) && less(low, high, true, block) : in_bounds(low, high, block);
    default: return (test.op == Op::Ne) == outcome && (less(low, high, false, block) || less(high, low, false, block));
  }
}

}  // namespace lanewise::analysis
