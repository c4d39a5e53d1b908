#include "vplan/transforms/pack_records.h"

#include "vplan/transforms/record_tree.h"
#include "vplan/transforms/subscripts.h"

namespace lanewise::vplan {
namespace {

using ir::ValueId;
using ir::Values;

void pack_store(Candidate& candidate, RecipeId store) {
  Plan& plan = candidate.plan;
  Values fields;
  for (RecipeId value : std::span(plan[store].operands).subspan(2)) fields.push_back(Candidate::instruction_for(value));
  RecordTree tree(candidate, store, fields);
  if (!tree.pays()) return;
  const RecipeId records = tree.add_recipes();
  plan[store].kind = RecipeKind::RecordStore;
  plan[store].operands.resize(2);
  plan[store].operands.push_back(records);
}

/// The first and the last to run, of some recipes of the vector loop.
std::array<RecipeId, 2> first_and_last(const Plan& plan, const Values& values) {
  auto recipes = plan.recipes_in(RegionId::loop);
  recipes.erase_if([&](RecipeId id) { return !values.contains(Candidate::instruction_for(id)); });
  return {recipes[0], recipes.back()};
}

void pack_reductions(Candidate& candidate, const Values& phis) {
  Plan& plan = candidate.plan;
  Recipe whole = plan[Candidate::recipe_for(phis[0])];
  Values next_values;
  for (ValueId phi : phis) {
    const Recipe& reduction = plan[Candidate::recipe_for(phi)];
    if (reduction.op != whole.op || reduction.imm != whole.imm || !plan.is_top_level(reduction.operands[0])) return;
    next_values.push_back(Candidate::instruction_for(reduction.operands[0]));
  }
  RecordTree tree(candidate, first_and_last(plan, next_values)[1], next_values, phis);
  if (!tree.pays()) return;

  whole.fields = static_cast<std::uint8_t>(phis.size());
  whole.phi = -1;
  whole.range = {};
  const RecipeId group = plan.insert_before(first_and_last(plan, phis)[0], whole);
  const RecipeId next = tree.add_recipes(group);
  plan[group].operands = {next};
  for (int field = 0; field < std::ssize(phis); ++field) {
    Recipe& total = plan[Candidate::recipe_for(phis[field])];
    total.kind = RecipeKind::FieldTotal;
    total.operands = {group};
    total.imm = field;
  }
}

}  // namespace

Obstacle pack_records(Candidate& candidate) {
  Plan& plan = candidate.plan;
  bool loads_records = false;
  Values reductions;
  for (RecipeId id : plan.recipes.ids()) {
    const Recipe& recipe = plan[id];
    if (recipe.block == PlanBlockId::none) continue;
    loads_records |= recipe.kind == RecipeKind::InterleavedLoad;
    const ValueId instruction = Candidate::instruction_for(id);
    if (recipe.kind == RecipeKind::Reduction && candidate.body.phis.contains(instruction))
      reductions.push_back(instruction);
    const bool is_whole =
        recipe.kind == RecipeKind::InterleavedStore && std::ssize(recipe.operands) == 2 + recipe.fields;
    if (is_whole && !recipe.is_masked()) pack_store(candidate, id);
  }
  if (!loads_records) return {};
  for (const Values& phis : group_like_phis(candidate.body.function, reductions)) {
    if (std::ssize(phis) <= kLongestRecord) pack_reductions(candidate, phis);
  }
  return {};
}

}  // namespace lanewise::vplan
