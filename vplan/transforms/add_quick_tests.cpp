#include "vplan/transforms/add_quick_tests.h"

#include "vplan/transforms/derive.h"
#include "vplan/transforms/monotone_index.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

RecipeId add_scalar(Plan& plan, Deriver& derive, RecipeKind kind, RecipeId like, RecipeId operand) {
  return derive.add({.kind = kind, .element = plan[like].element, .operands = {operand}, .shape = kUniform});
}

/// The lanes that count take the indices from `first` up to `end`.
Recipes test_counted_index(Plan& plan, Deriver& derive, RecipeId index, RecipeId extent) {
  const RecipeId counter = offset_of_counter(plan, index);
  const RecipeId start = add_scalar(plan, derive, RecipeKind::FirstValue, counter, counter);
  const RecipeId counted = add_scalar(plan, derive, RecipeKind::CountLanes, counter, plan[counter].operands[0]);
  const RecipeId first = derive.with_counter_at(index, start);
  const RecipeId end = derive.with_counter_at(index, derive.binary(Op::Add, start, counted));
  return {derive.binary(Op::ULe, first, end), derive.binary(Op::ULe, end, extent)};
}

Recipes quick_tests_for(Plan& plan, RecipeId check) {
  const RecipeId condition = plan[check].operands[0];
  if (plan[condition].shape.is_uniform()) return {condition};
  if (!is_operation(plan[condition], Op::ULt)) return {};
  const RecipeId index = plan[condition].operands[0];
  const RecipeId extent = plan[condition].operands[1];
  if (!plan[extent].shape.is_uniform() || plan[index].element.bits() < 32) return {};

  Deriver derive(plan, check);
  if (const RecipeId counter = offset_of_counter(plan, index); counter != RecipeId::none) {
    return plan[counter].operands[0] == plan[check].mask ? test_counted_index(plan, derive, index, extent) : Recipes{};
  }
  return test_monotone_index(plan, derive, index, extent);
}

}  // namespace

Obstacle add_quick_tests(Candidate& candidate) {
  Plan& plan = candidate.plan;
  for (RecipeId id : plan.recipes.ids()) {
    if (plan[id].kind != RecipeKind::Require) continue;
    const Recipes tests = quick_tests_for(plan, id);
    plan[id].operands.append(tests);
    plan[id].quick_tests = static_cast<std::uint8_t>(tests.size());
  }
  return {};
}

}  // namespace lanewise::vplan
