#include "vplan/transforms/match_idioms.h"

#include <bit>
#include <map>

#include "vplan/lower/division.h"
#include "vplan/recipes/arithmetic.h"
#include "vplan/transforms/counter_divisions.h"
#include "vplan/transforms/derive.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

bool is_widened(const Recipe& recipe, Op op) { return recipe.kind == RecipeKind::Widen && recipe.op == op; }

RegionId loop_around(const Plan& plan, RecipeId id) {
  RegionId region = plan.region_of(id);
  while (plan[region].kind == RegionKind::Guard) region = plan[region].parent;
  return region;
}

/// A product from further out stays there, since it is computed less often.
void fuse_multiply_add(Plan& plan, RecipeId id) {
  Recipe& sum = plan[id];
  for (const int side : {1, 0}) {
    const RecipeId operand = sum.operands[side];
    const Recipe& product = plan[operand];
    if (!is_widened(product, Op::FMul) || !product.is_fast() || loop_around(plan, operand) != loop_around(plan, id))
      continue;
    sum.imm = sum.op == Op::FAdd ? 0 : side == 1 ? kNegatesProduct : kNegatesAddend;
    sum.kind = RecipeKind::MultiplyAdd;
    sum.op = Op::Fma;
    sum.operands = {product.operands[0], product.operands[1], sum.operands[1 - side]};
    return;
  }
}

void divide_by_root(Plan& plan, RecipeId id, const Target& target) {
  Recipe& division = plan[id];
  const Recipe& root = plan[division.operands[1]];
  if (!is_widened(root, Op::Sqrt) || root.block != division.block) return;
  if (!target.supports({Op::RoughRsqrt, division.element.with_lanes(2)})) return;
  division.kind = RecipeKind::RootDivide;
  division.operands[1] = root.operands[0];
}

bool is_signed_division(Op op) { return op == Op::SDiv || op == Op::SRem; }

bool is_wide_division(const Plan& plan, const Recipe& recipe) {
  if (!ir::is_division(recipe.op) || recipe.element != ir::kI64 || is_division_of_counter(plan, recipe)) return false;
  const auto divisor = static_cast<std::uint64_t>(plan.constant(recipe.operands[1]).value_or(0));
  // Modular arithmetic fills the word with its products.
  const Recipe& dividend = plan[recipe.operands[0]];
  const bool is_remainder = recipe.op == Op::SRem || recipe.op == Op::URem;
  if (is_remainder && is_widened(dividend, Op::Mul) && plan[dividend.operands[0]].varies() &&
      plan[dividend.operands[1]].varies()) {
    return false;
  }
  const analysis::Interval small{is_signed_division(recipe.op) ? -kSmallDividend : 0, kSmallDividend};
  return !std::has_single_bit(divisor) && !plan[recipe.operands[0]].range.within(small);
}

/// A remainder is computed from the quotient, which it shares with an earlier division of the same values. Gives the
/// recipe that now has the result.
RecipeId divide_while_small(Plan& plan, RecipeId id, Recipes& quotients) {
  Recipe quotient = plan[id];
  quotient.kind = RecipeKind::SmallDivide;
  quotient.op = is_signed_division(quotient.op) ? Op::SDiv : Op::UDiv;
  const RecipeId* known = std::ranges::find_if(quotients, [&](RecipeId other) {
    return plan[other].block == quotient.block && plan[other].op == quotient.op &&
           plan[other].operands == quotient.operands;
  });
  Deriver derive(plan, id);
  const bool is_new = known == quotients.end();
  const RecipeId shared = is_new ? derive.add(quotient) : *known;
  if (is_new) quotients.push_back(shared);

  if (plan[id].op == quotient.op) return shared;
  const RecipeId whole = derive.binary(Op::Mul, shared, quotient.operands[1]);
  plan[id].op = Op::Sub;
  plan[id].operands[1] = whole;
  return id;
}

void replace_operands(Recipe& recipe, const std::map<RecipeId, RecipeId>& replacements) {
  for (RecipeId& operand : recipe.operands) {
    if (const auto found = replacements.find(operand); found != replacements.end()) operand = found->second;
  }
}

}  // namespace

Obstacle match_idioms(Candidate& candidate) {
  Plan& plan = candidate.plan;
  Recipes quotients;
  std::map<RecipeId, RecipeId> replacements;
  for (RecipeId id : plan.recipes_in(RegionId::loop)) {
    replace_operands(plan[id], replacements);
    const Recipe& recipe = plan[id];
    if (recipe.kind != RecipeKind::Widen) continue;
    if (recipe.is_fast() && (recipe.op == Op::FAdd || recipe.op == Op::FSub)) fuse_multiply_add(plan, id);
    // The other two have cold code of their own, for a whole row at once.
    if (recipe.timing != Timing::InPlace || plan.is_cold(id)) continue;
    if (recipe.is_fast() && recipe.op == Op::FDiv) divide_by_root(plan, id, candidate.target);
    if (is_wide_division(plan, recipe)) replacements[id] = divide_while_small(plan, id, quotients);
  }
  // Phis and live-outs read values that come after them, or from outside the loop.
  if (!replacements.empty()) {
    for (Recipe& recipe : plan.recipes) replace_operands(recipe, replacements);
  }
  return {};
}

}  // namespace lanewise::vplan
