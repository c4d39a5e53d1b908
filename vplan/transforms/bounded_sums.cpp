#include "vplan/transforms/bounded_sums.h"

#include "vplan/transforms/derive.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

void move_before(Plan& plan, RecipeId id, RecipeId place) {
  plan.remove(id);
  plan.place(id, plan[place].block, plan[place].previous);
}

bool is_extremum(Op op) { return op == Op::SMin || op == Op::SMax || op == Op::UMin || op == Op::UMax; }

Op opposite_of(Op extremum) {
  return extremum == Op::SMin ? Op::SMax : extremum == Op::SMax ? Op::SMin : extremum == Op::UMin ? Op::UMax : Op::UMin;
}

/// The first extremum of a cycle that is a chain of additions, extrema and choices, in an order that a `BoundedScan`
/// has.
std::optional<Op> bounding_of(const Plan& plan, const Recipes& cycle) {
  std::optional<Op> bounding;
  bool is_closed = false;  // To further extrema.
  bool chooses = false;
  bool has_limit = false;
  for (std::size_t k = 1; k < cycle.size(); ++k) {
    const Recipe& link = plan[cycle[k]];
    const auto is_link = [&](RecipeId operand) { return cycle.contains(operand); };
    const bool is_chained = link.operands.contains(cycle[k - 1]) && std::ranges::count_if(link.operands, is_link) == 1;
    if (link.kind != RecipeKind::Widen || !is_chained) return std::nullopt;
    if (link.op == Op::Add || (link.op == Op::Sub && is_link(link.operands[0]))) {
      is_closed = bounding.has_value();
    } else if (link.op == Op::Select && bounding) {
      chooses = true;
    } else if (!is_extremum(link.op) || is_closed) {
      return std::nullopt;
    } else if (bounding && link.op != *bounding) {
      if (link.op != opposite_of(*bounding)) return std::nullopt;
      has_limit = is_closed = true;
    } else {
      bounding = link.op;
    }
  }
  return chooses && has_limit ? std::nullopt : bounding;
}

}  // namespace

bool match_bounded_sum(Plan& plan, const Recipes& cycle) {
  const RecipeId phi = cycle[0];
  const std::optional<Op> bounding = bounding_of(plan, cycle);
  if (!bounding || plan[phi].operands[0] != cycle.back()) return false;

  Deriver derive(plan, phi);
  RecipeId gain = plan.add_constant(plan[phi].element, 0);
  RecipeId bonus = gain;
  RecipeId bound = kNoRecipe;
  RecipeId limit = kNoRecipe;
  RecipeId resets = kNoRecipe;
  for (std::size_t k = 1; k < cycle.size(); ++k) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): deriving a recipe may move the others
    const Recipe link = plan[cycle[k]];
    const bool is_last_operand = link.operands.back() == cycle[k - 1];
    const RecipeId other = link.operands[link.operands.size() - (is_last_operand ? 2 : 1)];
    if (link.op == Op::Select) {
      const RecipeId taken = is_last_operand ? link.operands[0] : derive.op(Op::Not, ir::kBool, {link.operands[0]});
      bound = derive.select(taken, derive.binary(Op::Sub, other, bonus), bound);
      resets = resets == kNoRecipe ? taken : derive.binary(Op::Or, resets, taken);
    } else if (link.op == *bounding) {
      bound = bound == kNoRecipe ? other : derive.binary(link.op, bound, other);
    } else if (is_extremum(link.op)) {
      limit = other;
    } else {
      RecipeId& sum = bound == kNoRecipe ? gain : bonus;
      sum = derive.binary(link.op, sum, other);
    }
  }
  Recipe& scan = plan[cycle.back()];
  scan.kind = RecipeKind::BoundedScan;
  scan.op = *bounding;
  scan.other_op = opposite_of(*bounding);
  scan.operands = {gain, bound, bonus};
  if (limit != kNoRecipe) scan.operands.push_back(limit);
  scan.mask = resets;
  scan.phi = plan[phi].phi;
  move_before(plan, cycle.back(), phi);
  return true;
}

bool match_modular_sum(Candidate& candidate, const Recipes& cycle) {
  constexpr std::int64_t kFewestLanes = 8;
  Plan& plan = candidate.plan;
  const RecipeId phi = cycle[0];
  const RecipeId next = cycle.back();
  const bool is_remainder = is_operation(plan[next], Op::URem) || is_operation(plan[next], Op::SRem);
  if (!is_remainder || plan[phi].operands[0] != next || plan[next].operands[0] != cycle[cycle.size() - 2]) return false;
  const RecipeId modulus = plan[next].operands[1];
  const ir::Type whole = plan[phi].element;
  const ir::Type type = ir::integer_type(std::min(whole.bits(), 32));
  const analysis::Interval fitting{0, ir::signed_max(type)};
  const SourceLoop& source = candidate.source;
  const analysis::Interval first = source.analyses.ranges[source.function[source.phis()[plan[phi].phi]].args[0]];
  const analysis::Interval moduli = plan[modulus].range;
  if (!plan.is_invariant(modulus) || !moduli.within({1, fitting.high}) || !first.within(fitting)) return false;

  Recipes terms;
  std::int64_t most_added = 1;
  for (std::size_t k = 1; k + 1 < cycle.size(); ++k) {
    const Recipe& link = plan[cycle[k]];
    if (!is_operation(link, Op::Add) || !link.operands.contains(cycle[k - 1])) return false;
    terms.push_back(link.operands[link.operands[0] == cycle[k - 1] ? 1 : 0]);
    if (cycle.contains(terms.back()) || !plan[terms.back()].range.within(fitting)) return false;
    most_added += plan[terms.back()].range.high;
  }
  const analysis::Interval carried{0, std::max(first.high, moduli.high - 1)};
  const std::int64_t most_lanes = (fitting.high - carried.high) / most_added;
  if (most_lanes < kFewestLanes) return false;
  plan.limit_lanes(most_lanes);

  Deriver derive(plan, phi);
  RecipeId offset = plan.add_constant(type, 0);
  for (RecipeId term : terms) offset = derive.binary(Op::Add, offset, derive.resized(term, type, false));
  const RecipeId divisor =
      plan.constant(modulus) ? plan.add_constant(type, moduli.low) : derive.resized(modulus, type, false);
  plan[divisor].range = moduli;
  const RecipeId scan = derive.add({.kind = RecipeKind::Scan,
                                    .op = Op::Add,
                                    .element = type,
                                    .operands = {offset, divisor},
                                    .range = {0, carried.high + plan.max_lanes * most_added},
                                    .phi = plan[phi].phi});
  const Recipes operands = whole == type ? Recipes{scan, divisor} : Recipes{derive.binary(Op::URem, scan, divisor)};
  plan[next].op = whole == type ? Op::URem : Op::ZExt;
  plan[next].operands = operands;
  plan[next].range = {0, moduli.high - 1};
  plan[phi].range = carried;
  move_before(plan, next, phi);
  return true;
}

}  // namespace lanewise::vplan
