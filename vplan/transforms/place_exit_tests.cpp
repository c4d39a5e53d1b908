#include "vplan/transforms/place_exit_tests.h"

namespace lanewise::vplan {
namespace {

bool must_wait_for_exits(const Recipe& recipe) {
  return !has(recipe.kind, kPure) && !(has(recipe.kind, kReads) && recipe.is_speculable);
}

void place_tests_in(Plan& plan, PlanBlockId block) {
  Recipe test{.kind = RecipeKind::TestExits};
  for (RecipeId id : plan.recipes_in(block)) {
    if (plan[id].kind == RecipeKind::Leave) {
      test.operands.push_back(plan[id].operands[0]);
      test.line = plan[id].line;
      test.imm = plan[id].imm;
      plan.remove(id);
    } else if (!test.operands.empty() && must_wait_for_exits(plan[id])) {
      plan.place(plan.recipes.add(test), block, plan[id].previous);
      test.operands.clear();
    }
  }
  if (!test.operands.empty()) plan.append(block, test);
}

}  // namespace

Obstacle place_exit_tests(Candidate& candidate) {
  Plan& plan = candidate.plan;
  if (!plan.has_exits) return {};
  for (PlanBlockId block = plan[RegionId::loop].entry;; block = plan.next_block(block)) {
    place_tests_in(plan, block);
    if (block == plan[RegionId::loop].exit) return {};
  }
}

}  // namespace lanewise::vplan
