#include "vplan/transforms/monotone_index.h"

#include <bit>

namespace lanewise::vplan {
namespace {

using ir::Op;

/// With a longer one, the lanes of a step could wrap round and still end in order.
std::int64_t largest_stride(ir::Type type) { return std::int64_t{1} << (type.bits() - 16); }

/// Which operand of a monotone operation differs between lanes.
std::optional<int> differing_side(const Plan& plan, const Recipe& recipe) {
  if (recipe.kind != RecipeKind::Widen) return std::nullopt;
  const auto is_uniform = [&](int side) { return plan[recipe.operands[side]].shape.is_uniform(); };
  const auto left_if = [](bool holds) { return holds ? std::optional(0) : std::nullopt; };
  const auto constant = plan.constant(recipe.operands.back());
  switch (recipe.op) {
    case Op::SExt:
    case Op::ZExt: return 0;
    case Op::Add: return is_uniform(0) ? std::optional(1) : left_if(is_uniform(1));
    case Op::Sub:
    case Op::LShr:
    case Op::AShr:
    case Op::UDiv:
    case Op::SDiv: return left_if(is_uniform(1));
    case Op::And:
      return left_if(constant && *constant < 0 && std::has_single_bit(-static_cast<std::uint64_t>(*constant)));
    case Op::Mul: return left_if(constant > 0 && constant < largest_stride(ir::kI32));
    case Op::Shl: return left_if(constant > 0 && constant < 16);
    default: return std::nullopt;
  }
}

/// Follows the least and the greatest lane, as unsigned, through the operations.
class Bounder {
 public:
  Bounder(Plan& plan, Deriver& derive, RecipeId strided) : plan_(plan), derive_(derive) {
    const ir::Type type = plan[strided].element;
    const auto of_lanes = [&](RecipeKind kind) {
      return derive.add({.kind = kind, .element = type, .operands = {strided}, .shape = kUniform});
    };
    const auto stride = plan[strided].shape.stride;
    if (!stride) test(Op::ULt, of_lanes(RecipeKind::Stride), largest_stride(type));
    low_ = of_lanes(RecipeKind::FirstValue);
    high_ = of_lanes(RecipeKind::LastValue);
    if (stride && *stride < 0) std::swap(low_, high_);
    test_order();
  }

  void apply(RecipeId id) {
    const Recipe recipe = plan_[id];
    const int side = differing_side(plan_, recipe).value_or(0);
    const ir::Type type = plan_[high_].element;
    const bool is_signed = recipe.op == Op::SExt || recipe.op == Op::AShr || recipe.op == Op::SDiv;
    const analysis::Interval range = plan_[recipe.operands[side]].range;
    if (is_signed && range.low < 0) test(Op::ULe, high_, ir::signed_max(type));
    if (recipe.op == Op::SDiv)
      tests_.push_back(derive_.binary(Op::SLt, plan_.add_constant(type, 0), recipe.operands[1]));
    if (recipe.op == Op::Mul || recipe.op == Op::Shl) test(Op::ULt, high_, largest_stride(type));

    for (RecipeId* bound : {&low_, &high_}) {
      Recipes operands = recipe.operands;
      operands[side] = *bound;
      *bound = derive_.op(recipe.op, recipe.element, operands);
    }
    if (recipe.op == Op::Add || recipe.op == Op::Sub) test_order();
  }

  Recipes finish(RecipeId extent) {
    tests_.push_back(derive_.binary(Op::ULt, high_, extent));
    return tests_;
  }

 private:
  void test(Op op, RecipeId value, std::int64_t bound) {
    tests_.push_back(derive_.binary(op, value, plan_.add_constant(plan_[value].element, bound)));
  }
  void test_order() { tests_.push_back(derive_.binary(Op::ULe, low_, high_)); }

  Plan& plan_;
  Deriver& derive_;
  RecipeId low_;
  RecipeId high_;
  Recipes tests_;
};

}  // namespace

Recipes test_monotone_index(Plan& plan, Deriver& derive, RecipeId index, RecipeId extent) {
  constexpr std::size_t kMostOperations = 5;
  Recipes way;
  RecipeId source = index;
  while (plan[source].varies()) {
    const auto side = differing_side(plan, plan[source]);
    if (!side || way.size() == kMostOperations) return {};
    way.push_back(source);
    source = plan[source].operands[*side];
  }
  const Recipe& strided = plan[source];
  if (strided.element.bits() < 32 || strided.shape.is_uniform()) return {};
  const std::int64_t stride = strided.shape.stride.value_or(0);
  if (stride <= -largest_stride(strided.element) || stride >= largest_stride(strided.element)) return {};

  Bounder bounder(plan, derive, source);
  for (; !way.empty(); way.pop_back()) bounder.apply(way.back());
  return bounder.finish(extent);
}

}  // namespace lanewise::vplan
