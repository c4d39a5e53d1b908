#include "vplan/plan/repetition.h"

#include "analysis/recurrences.h"
#include "vplan/recipes/behavior.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

/// Other than an induction's.
bool has_state(const Recipe& recipe) {
  return behavior_of(recipe.kind).carried != nullptr && recipe.kind != RecipeKind::Induction;
}

/// Floats are left out, since the order decides between zeros.
bool ignores_repeats(const Recipe& recipe) {
  return recipe.kind == RecipeKind::Reduction && !recipe.element.is_float() && analysis::is_idempotent(recipe.op);
}

bool may_repeat(const Recipe& recipe) {
  if (has_state(recipe)) return ignores_repeats(recipe);
  return recipe.op != Op::Call && recipe.kind != RecipeKind::AddPartial;
}

}  // namespace

bool may_repeat_iterations(const Plan& plan) {
  const auto is_store = [&](int access) {
    const RecipeId recipe = plan.accesses[access].recipe;
    return recipe != RecipeId::none && has(plan[recipe].kind, kWrites);
  };
  const auto is_of_stores = [&](const Dependence& each) { return is_store(each.first) && is_store(each.second); };
  if (!std::ranges::all_of(plan.dependences, is_of_stores)) return false;
  if (!plan.patterns.empty()) return false;
  if (plan.checks.has<check::Phase>() || std::ranges::any_of(plan.checks, bounds_step)) return false;
  return std::ranges::all_of(plan.recipes_in(RegionId::loop), [&](RecipeId id) { return may_repeat(plan[id]); });
}

RecipeId test_of_search(const Plan& plan) {
  if (!plan.has_exits) return RecipeId::none;
  RecipeId test = RecipeId::none;
  for (RecipeId id : plan.recipes_in(RegionId::loop)) {
    const Recipe& recipe = plan[id];
    const bool is_late_effect = test != RecipeId::none && has(recipe.kind, kEffect);
    if (has_state(recipe) || has(recipe.kind, kWrites) || is_late_effect) return RecipeId::none;
    if (recipe.kind == RecipeKind::TestExits) test = id;
  }
  return test;
}

}  // namespace lanewise::vplan
