#include "vplan/transforms/mirror_lanes.h"

namespace lanewise::vplan {
namespace {

using Marks = ir::Table<RecipeId, std::uint8_t>;

bool is_lanewise(const Recipe& recipe) {
  return (recipe.kind == RecipeKind::Widen || recipe.kind == RecipeKind::MultiplyAdd) && recipe.fields == 1;
}

/// Whether the recipe does the same with the marked values in either order of lanes.
bool ignores_order(const Plan& plan, const Recipe& recipe, const Marks& is_mirrored) {
  const auto is_marked = [&](RecipeId id) { return id != RecipeId::none && is_mirrored[id] != 0; };
  const auto fits = [&](RecipeId id) { return is_marked(id) || plan[id].shape.is_uniform(); };
  if (recipe.kind == RecipeKind::ReverseLoad) return !recipe.is_masked() && recipe.timing == Timing::InPlace;
  if (recipe.kind == RecipeKind::ReverseStore) return !recipe.is_masked() && fits(recipe.stored());
  if (is_marked(recipe.mask)) return false;
  if (std::ranges::none_of(recipe.operands, is_marked)) return true;
  return is_lanewise(recipe) && !recipe.is_masked() && std::ranges::all_of(recipe.operands, fits);
}

}  // namespace

Obstacle mirror_lanes(Candidate& candidate) {
  Plan& plan = candidate.plan;
  const auto recipes = plan.recipes_in(RegionId::top);
  const auto is_reversed_store = [&](RecipeId id) { return plan[id].kind == RecipeKind::ReverseStore; };
  if (plan.has_exits || std::ranges::none_of(recipes, is_reversed_store)) return {};

  Marks is_mirrored(plan.recipes.size());
  for (RecipeId id : recipes) {
    const bool takes_one =
        std::ranges::any_of(plan[id].operands, [&](RecipeId each) { return is_mirrored[each] != 0; });
    if (takes_one || plan[id].kind == RecipeKind::ReverseLoad) is_mirrored[id] = 1;
  }
  plan.mirrors_lanes =
      std::ranges::all_of(recipes, [&](RecipeId id) { return ignores_order(plan, plan[id], is_mirrored); });
  return {};
}

}  // namespace lanewise::vplan
