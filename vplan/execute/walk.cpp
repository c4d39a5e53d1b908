#include "vplan/execute/walk.h"

#include <map>
#include <string>

#include "ir/verifier.h"
#include "vplan/recipes/behavior.h"
#include "vplan/recipes/control.h"

namespace lanewise::vplan {
namespace {

using ir::ValueId;
using ir::Values;

void execute_recipe(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  if (recipe.timing == Timing::InColdCode) return;
  const Behavior& behavior = behavior_of(step.kind_of(id));
  const Emitter::Account account(step.out, id);
  step.out.builder.set_line(recipe.line);
  if (behavior.execute != nullptr) {
    behavior.execute(step, id);
    return;
  }
  const int lanes = step.lanes_of(recipe);
  Values pieces(step.pieces_of(recipe), ValueId::none);
  if (recipe.timing == Timing::InPlace) {
    for (int k = 0; k < std::ssize(pieces); ++k) pieces[k] = behavior.piece(step, id, lanes, k);
  }
  step.set_pieces(id, pieces, lanes);
}

void execute_region(Step& step, RegionId id) {
  const Plan& plan = step.plan;
  const auto execute_chain = [&] {
    for (PlanBlockId block = plan[id].entry;; block = plan.next_block(block)) {
      execute_block(step, block);
      if (block == plan[id].exit) return;
      execute_region(step, plan[block].successor);
    }
  };
  switch (plan[id].kind) {
    case RegionKind::Guard: execute_guard(step, id, execute_chain); break;
    case RegionKind::InnerLoop: execute_inner_loop(step, id, execute_chain); break;
    default: execute_chain(); break;
  }
}

void advance_state(Step& step) {
  for (const StateLayout::Place& place : step.layout.places()) {
    const CarriedBehavior* carried = behavior_of(step.kind_of(place.recipe)).carried;
    const Emitter::Account account(step.out, place.recipe);
    if (carried != nullptr && carried->advance != nullptr) carried->advance(step, place.recipe);
  }
}

void audit(const Step& step, std::span<const PricedOperations> priced, std::span<const PricedOperations> emitted) {
  std::map<std::pair<RecipeId, ir::Op>, std::array<int, 2>> counts;
  for (const auto& [recipe, op, count] : priced) counts[{recipe, op}][0] += count;
  for (const auto& [recipe, op, count] : emitted) counts[{recipe, op}][1] += count;
  for (const auto& [key, both] : counts) {
    const auto [recipe, op] = key;
    if (both[0] == both[1] || step.plan.is_cold(recipe)) continue;
    throw ir::VerifyError("the recipe `" + std::string(name_of(step.kind_of(recipe))) + "` priced " +
                          std::to_string(both[0]) + " of " + std::string(ir::info(op).text) + " but emitted " +
                          std::to_string(both[1]));
  }
}

}  // namespace

void execute_block(Step& step, PlanBlockId block) {
  for (RecipeId id = step.plan[block].first; id != RecipeId::none; id = step.plan[id].next) execute_recipe(step, id);
}

Values execute_step(Step& step, const Version& version, const Values& state, ValueId count, ir::Join& restart) {
  std::vector<PricedOperations> emitted;
  // Only hot code is priced, and a whole loop may be cold.
  const bool is_audited = version.priced && !step.out.builder.function()[step.out.builder.current()].cold;
  if (is_audited) step.out.journal = &emitted;
  // Every recipe then has a block to emit into, whatever the builder learns of the conditions.
  step.out.builder.set_folds_branches(false);
  step.begin(version, state, count, restart);
  execute_region(step, RegionId::loop);
  advance_state(step);
  step.out.builder.set_folds_branches(true);
  step.out.journal = nullptr;
  if (is_audited) audit(step, *version.priced, emitted);
  return step.next_state();
}

}  // namespace lanewise::vplan
