#include "vplan/transforms/remove_dead_recipes.h"

namespace lanewise::vplan {

Obstacle remove_dead_recipes(Candidate& candidate) {
  Plan& plan = candidate.plan;
  ir::Table<RecipeId, std::uint8_t> is_live(plan.recipes.size());
  ir::SmallVector<RecipeId, 64> pending;
  const auto mark = [&](RecipeId id) {
    if (id != RecipeId::none && std::exchange(is_live[id], 1) == 0) pending.push_back(id);
  };
  mark(plan.position);
  for (RecipeId id : plan.recipes.ids()) {
    if (plan[id].block != PlanBlockId::none && has(plan[id].kind, kEffect)) mark(id);
  }
  while (!pending.empty()) {
    const Recipe& recipe = plan[pending.back()];
    pending.pop_back();
    std::ranges::for_each(recipe.operands, mark);
    mark(recipe.mask);
  }

  for (RecipeId id : plan.recipes.ids()) {
    if (plan[id].block != PlanBlockId::none && is_live[id] == 0) plan.remove(id);
  }
  for (Access& access : plan.accesses) {
    if (access.recipe != RecipeId::none && is_live[access.recipe] == 0) access.recipe = RecipeId::none;
  }
  const auto is_gone = [&](int access) { return plan.accesses[access].recipe == RecipeId::none; };
  std::erase_if(plan.dependences,
                [&](const Dependence& dependence) { return is_gone(dependence.first) || is_gone(dependence.second); });
  return {};
}

}  // namespace lanewise::vplan
