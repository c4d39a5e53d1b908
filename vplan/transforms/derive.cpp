#include "vplan/transforms/derive.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;

namespace {
constexpr analysis::Shape kUnitStride{analysis::Shape::Kind::Strided, false, 1};
}

RecipeId Deriver::op(Op op, Type element, const Recipes& operands) {
  Recipe recipe{RecipeKind::Widen, op, element, operands};
  const auto is_uniform = [&](RecipeId operand) { return plan_[operand].shape.is_uniform(); };
  if (!std::ranges::all_of(operands, is_uniform)) return add(recipe);
  recipe.kind = RecipeKind::Scalar;
  recipe.shape = kUniform;
  const auto is_invariant = [&](RecipeId operand) { return plan_.is_invariant(operand); };
  return std::ranges::all_of(operands, is_invariant) ? plan_.append(plan_.preheader(), recipe) : add(recipe);
}

RecipeId Deriver::binary(Op op, RecipeId a, RecipeId b) {
  if ((op == Op::Add && plan_.constant(b) == 0) || (op == Op::Mul && plan_.constant(b) == 1)) return a;
  if (op == Op::Add && plan_.constant(a) == 0) return b;
  return this->op(op, ir::is_comparison(op) ? ir::kBool : plan_[a].element, {a, b});
}

RecipeId Deriver::select(RecipeId condition, RecipeId a, RecipeId b) {
  if (a == b) return a;
  if (plan_[a].element.is_bool() && plan_.constant(a) && plan_.constant(b) && plan_.constant(a) != plan_.constant(b)) {
    return plan_.constant(a) == 1 ? condition : op(Op::Not, ir::kBool, {condition});
  }
  return op(Op::Select, plan_[a].element, {condition, a, b});
}

RecipeId Deriver::offset(RecipeId value, std::int64_t amount) {
  if (amount == 0) return value;
  const RecipeId constant = plan_.add_constant(plan_[value].element, amount);
  return add(
      {RecipeKind::Scalar, Op::Add, plan_[value].element, {value, constant}, RecipeId::none, plan_[value].shape});
}

RecipeId Deriver::resized(RecipeId value, Type element, bool is_signed) {
  const Recipe& recipe = plan_[value];
  if (recipe.element == element) return value;
  if (element.bits() > recipe.element.bits()) return op(is_signed ? Op::SExt : Op::ZExt, element, {value});
  const bool extends = is_operation(recipe, Op::SExt) || is_operation(recipe, Op::ZExt);
  if (extends && plan_[recipe.operands[0]].element.is_integer()) {
    return resized(recipe.operands[0], element, recipe.op == Op::SExt);
  }
  return op(Op::Narrow, element, {value});
}

RecipeId Deriver::add_first(RecipeKind kind, Type element, analysis::Shape shape) {
  const RecipeId id = plan_.recipes.add({.kind = kind, .element = element, .shape = shape});
  plan_.place(id, plan_[RegionId::loop].entry, RecipeId::none);
  return id;
}

RecipeId Deriver::plus_lane(RecipeId value) {
  const Type type = plan_[value].element;
  const RecipeId lane = add_first(RecipeKind::LaneNumber, type, kUnitStride);
  if (!plan_[value].shape.is_uniform()) return binary(Op::Add, value, lane);
  return add({RecipeKind::Scalar, Op::Add, type, {value, lane}, RecipeId::none, kUnitStride});
}

RecipeId Deriver::private_index(RecipeId index) {
  return plus_lane(binary(Op::Mul, index, add_first(RecipeKind::LaneCount, plan_[index].element, kUniform)));
}

RecipeId Deriver::with_counter_at(RecipeId value, RecipeId count) {
  if (plan_[value].kind == RecipeKind::Counter) return count;
  Recipes operands = plan_[value].operands;
  operands[0] = with_counter_at(operands[0], count);
  return op(plan_[value].op, plan_[value].element, operands);
}

RecipeId offset_of_counter(const Plan& plan, RecipeId value) {
  constexpr std::int64_t kLargestOffset = 1 << 16;
  for (;; value = plan[value].operands[0]) {
    const Recipe& recipe = plan[value];
    if (is_operation(recipe, Op::SExt) && plan[recipe.operands[0]].element == ir::kI32) continue;
    if (!is_operation(recipe, Op::Add)) break;
    const std::int64_t offset = plan.constant(recipe.operands[1]).value_or(INT64_MAX);
    if (offset < -kLargestOffset || offset > kLargestOffset) return RecipeId::none;
  }
  const bool counts = plan[value].kind == RecipeKind::Counter && plan[value].element.bits() >= 32;
  return counts ? value : RecipeId::none;
}

}  // namespace lanewise::vplan
