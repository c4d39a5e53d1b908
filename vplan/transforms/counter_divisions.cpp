#include "vplan/transforms/counter_divisions.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

constexpr std::int64_t kLargestDivisor = 1 << 30;
constexpr int kDeepestDividend = 3;

bool holds_division(const Plan& plan, RecipeId id, int depth) {
  const Recipe& recipe = plan[id];
  if (is_division_of_counter(plan, recipe)) return true;
  const bool keeps_low_bits = recipe.op == Op::Add || recipe.op == Op::Sub || recipe.op == Op::Mul;
  if (depth == 0 || recipe.kind != RecipeKind::Widen || !keeps_low_bits) return false;
  return std::ranges::any_of(recipe.operands,
                             [&](RecipeId operand) { return holds_division(plan, operand, depth - 1); });
}

RecipeId low_half(Plan& plan, Deriver& derive, RecipeId value) {
  const auto constant = plan.constant(value);
  return constant ? plan.add_constant(ir::kI32, *constant) : derive.resized(value, ir::kI32, true);
}

/// A result is the sum of these two.
struct Parts {
  RecipeId shared;
  RecipeId small;  // In 32 bits, signed.
};

Parts divide_small(Plan& plan, Deriver& derive, const Recipe& division) {
  const RecipeId divisor = division.operands[1];
  const auto constant = plan.constant(divisor);
  if (!constant)
    plan.checks.add(check::SmallProduct{plan.live_ins[plan[divisor].imm], ir::ValueId::none, kLargestDivisor});
  const bool is_signed = !constant && plan[divisor].range.low < 0;
  const Op quotient = is_signed ? Op::SDiv : Op::UDiv;
  const Op remainder = is_signed ? Op::SRem : Op::URem;

  const RecipeId first = derive.add(
      {.kind = RecipeKind::FirstValue, .element = ir::kI64, .operands = {division.operands[0]}, .shape = kUniform});
  plan[first].range = plan[division.operands[0]].range;
  const RecipeId rest = derive.plus_lane(low_half(plan, derive, derive.binary(remainder, first, divisor)));
  plan[rest].range = {0, constant.value_or(kLargestDivisor) + plan.max_lanes};
  const RecipeId small_divisor = low_half(plan, derive, divisor);
  const bool is_remainder = division.op == Op::SRem || division.op == Op::URem;
  const RecipeId shared = is_remainder ? plan.add_constant(ir::kI64, 0) : derive.binary(quotient, first, divisor);
  return {shared, derive.binary(is_remainder ? remainder : quotient, rest, small_divisor)};
}

RecipeId in_32_bits(Plan& plan, Deriver& derive, RecipeId id, int depth) {
  const Recipe recipe = plan[id];
  if (!holds_division(plan, id, depth)) return low_half(plan, derive, id);
  if (ir::is_division(recipe.op)) {
    const auto [shared, small] = divide_small(plan, derive, recipe);
    return derive.binary(Op::Add, small, low_half(plan, derive, shared));
  }
  const RecipeId left = in_32_bits(plan, derive, recipe.operands[0], depth - 1);
  return derive.binary(recipe.op, left, in_32_bits(plan, derive, recipe.operands[1], depth - 1));
}

}  // namespace

bool is_division_of_counter(const Plan& plan, const Recipe& recipe) {
  if (recipe.kind != RecipeKind::Widen || !ir::is_division(recipe.op) || recipe.element != ir::kI64) return false;
  const Recipe& counter = plan[recipe.operands[0]];
  if (counter.varies() || counter.shape.stride != 1 || counter.range.low < 0) return false;
  if (const auto constant = plan.constant(recipe.operands[1])) return *constant > 0 && *constant <= kLargestDivisor;
  const Recipe& divisor = plan[recipe.operands[1]];
  const bool is_signed = recipe.op == Op::SDiv || recipe.op == Op::SRem;
  return divisor.kind == RecipeKind::LiveIn && (is_signed || divisor.range.low >= 0);
}

Obstacle shrink_counter_divisions(Candidate& candidate) {
  Plan& plan = candidate.plan;
  for (RecipeId id : plan.recipes.ids()) {
    if (!is_division_of_counter(plan, plan[id]) || plan[id].block == PlanBlockId::none) continue;
    if (plan[id].timing != Timing::InPlace) continue;
    Deriver derive(plan, id);
    const auto [shared, small] = divide_small(plan, derive, Recipe(plan[id]));
    const RecipeId extended = derive.resized(small, ir::kI64, true);
    plan[id].op = Op::Add;
    plan[id].operands = {extended, shared};
  }
  return {};
}

bool divides_counter(const Plan& plan, RecipeId subscript) { return holds_division(plan, subscript, kDeepestDividend); }

RecipeId narrowed_subscript(Plan& plan, Deriver& derive, RecipeId subscript, ir::Type lanes) {
  if (divides_counter(plan, subscript)) subscript = in_32_bits(plan, derive, subscript, kDeepestDividend);
  return derive.resized(subscript, lanes, false);
}

}  // namespace lanewise::vplan
