#include "vplan/bitmaps/walking_bits.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

bool is_widened(const Recipe& recipe, Op op) { return recipe.kind == RecipeKind::Widen && recipe.op == op; }

/// Conversions between integers keep the lowest eight bits.
RecipeId without_resizing(const Plan& plan, RecipeId value) {
  for (;; value = plan[value].operands[0]) {
    const Recipe& recipe = plan[value];
    const bool resizes = is_widened(recipe, Op::Narrow) || is_widened(recipe, Op::ZExt) || is_widened(recipe, Op::SExt);
    if (!resizes || plan[recipe.operands[0]].element.is_bool()) return value;
  }
}

/// The count of `1 << count`, or none.
RecipeId count_of_single_bit(const Plan& plan, RecipeId id) {
  const Recipe& shift = plan[id];
  return is_widened(shift, Op::Shl) && plan.constant(shift.operands[0]) == 1 ? walking_count(plan, shift) : kNoRecipe;
}

/// `word >> count & 1`
std::optional<WalkingTest> as_lowest_bit(const Plan& plan, const Recipe& recipe) {
  if (!is_widened(recipe, Op::And) || recipe.element.is_bool() || plan.constant(recipe.operands[1]) != 1) return {};
  const Recipe& shift = plan[without_resizing(plan, recipe.operands[0])];
  const RecipeId count = walking_count(plan, shift);
  if (count == kNoRecipe || shift.op == Op::Shl || !plan[shift.operands[0]].shape.is_uniform()) return {};
  return WalkingTest{shift.operands[0], count};
}

/// `word & 1 << count`
std::optional<WalkingTest> as_bit_in_place(const Plan& plan, const Recipe& recipe) {
  for (int side = 0; side < 2 && is_widened(recipe, Op::And); ++side) {
    const RecipeId count = count_of_single_bit(plan, recipe.operands[side]);
    const RecipeId word = recipe.operands[1 - side];
    if (count != kNoRecipe && plan[word].shape.is_uniform()) return WalkingTest{word, count};
  }
  return {};
}

/// `T(condition) << count`, or `condition ? 1 << count : 0`
std::optional<WalkingUpdate> as_bit_of_condition(const Plan& plan, const Recipe& term) {
  if (is_widened(term, Op::Select) && plan.constant(term.operands[2]) == 0) {
    const RecipeId count = count_of_single_bit(plan, term.operands[1]);
    return count == kNoRecipe ? std::nullopt : std::optional(WalkingUpdate{term.operands[0], count});
  }
  const RecipeId count = walking_count(plan, term);
  if (count == kNoRecipe || term.op != Op::Shl || !plan[term.operands[0]].range.within({0, 1})) return {};
  const Recipe& bit = plan[without_resizing(plan, term.operands[0])];
  const bool chooses =
      is_widened(bit, Op::Select) && plan.constant(bit.operands[1]) == 1 && plan.constant(bit.operands[2]) == 0;
  return chooses || is_widened(bit, Op::ZExt) ? std::optional(WalkingUpdate{bit.operands[0], count}) : std::nullopt;
}

/// What `link` combines with a reduction's value, or none.
RecipeId term_of(const Plan& plan, RecipeId link, RecipeId reduction) {
  const Recipe& recipe = plan[link];
  if (!is_widened(recipe, plan[reduction].op) || !recipe.operands.contains(reduction)) return kNoRecipe;
  return recipe.operands[recipe.operands[0] == reduction ? 1 : 0];
}

}  // namespace

RecipeId walking_count(const Plan& plan, const Recipe& shift) {
  // A narrower word would leave a step too few lanes.
  constexpr int kFewestBits = 16;
  const bool shifts = shift.op == Op::Shl || shift.op == Op::LShr || shift.op == Op::AShr;
  if (!shifts || shift.kind != RecipeKind::Widen || shift.element.bits() < kFewestBits) return kNoRecipe;
  RecipeId count = without_resizing(plan, shift.operands[1]);
  if (is_widened(plan[count], Op::And) && plan.constant(plan[count].operands[1]) == shift.element.bits() - 1) {
    count = without_resizing(plan, plan[count].operands[0]);
  }
  return !plan[count].varies() && plan[count].shape.stride == 1 ? count : kNoRecipe;
}

std::optional<WalkingTest> as_walking_test(const Plan& plan, RecipeId id) {
  const Recipe& recipe = plan[id];
  if (!is_widened(recipe, Op::Eq) && !is_widened(recipe, Op::Ne)) return as_lowest_bit(plan, recipe);
  const std::optional<std::int64_t> other = plan.constant(recipe.operands[1]);
  std::optional<WalkingTest> test = as_lowest_bit(plan, plan[without_resizing(plan, recipe.operands[0])]);
  if (!test && other == 0) test = as_bit_in_place(plan, plan[recipe.operands[0]]);
  if (!test || (other != 0 && other != 1)) return {};
  test->is_negated = (recipe.op == Op::Eq) == (other == 0);
  return test;
}

std::optional<WalkingUpdate> as_walking_update(const Plan& plan, RecipeId reduction) {
  const Recipe& phi = plan[reduction];
  if (phi.kind != RecipeKind::Reduction || (phi.op != Op::Or && phi.op != Op::Xor && phi.op != Op::Add)) return {};
  const RecipeId next = phi.operands[0];
  if (!is_widened(plan[next], Op::Select)) {
    const RecipeId term = term_of(plan, next, reduction);
    return term == kNoRecipe ? std::nullopt : as_bit_of_condition(plan, plan[term]);
  }
  const Recipes& choice = plan[next].operands;
  const RecipeId term = choice[2] == reduction ? term_of(plan, choice[1], reduction) : kNoRecipe;
  const RecipeId count = term == kNoRecipe ? kNoRecipe : count_of_single_bit(plan, term);
  return count == kNoRecipe ? std::nullopt : std::optional(WalkingUpdate{choice[0], count});
}

}  // namespace lanewise::vplan
