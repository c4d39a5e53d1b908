#include "vplan/transforms/form_replicate_regions.h"

#include <ranges>

#include "vplan/transforms/derive.h"

namespace lanewise::vplan {
namespace {

/// `first` and `last` lie in one block.
void replicate(Plan& plan, RecipeId first, RecipeId last) {
  for (RecipeId id = first; id != plan[last].next; id = plan[id].next) {
    const bool is_access = plan[id].kind == RecipeKind::Read || plan[id].kind == RecipeKind::Write;
    if (!is_access || !is_private(plan, plan[id])) continue;
    const RecipeId index = Deriver(plan, id).private_index(plan[id].operands[1]);
    plan[id].operands[1] = index;
  }
  const RegionId region = plan.enclose(first, last, RegionKind::Replicate);
  for (RecipeId id : plan.recipes_in(region)) {
    Recipe& member = plan[id];
    member.shape = kVarying;
    if (member.kind == RecipeKind::SerialPhi) continue;
    member.kind = has(member.kind, kEffect) ? RecipeKind::ReplicatedEffect : RecipeKind::Replicate;
  }
  plan.insert_before(first, {.kind = RecipeKind::EachLane, .shape = kUniform});
  plan.limit_lanes(kLanesInWord);
}

bool is_pure(const Plan& plan, const Candidate::Cycle& cycle) {
  return std::ranges::all_of(
      cycle.recipes, [&](RecipeId id) { return plan[id].kind == RecipeKind::SerialPhi || has(plan[id].kind, kPure); });
}

}  // namespace

Obstacle form_replicate_regions(Candidate& candidate) {
  Plan& plan = candidate.plan;
  const std::vector<Candidate::Cycle>& cycles = candidate.dependence_cycles;
  const auto may_share = [&](const Candidate::Cycle& a, const Candidate::Cycle& b) {
    return !plan.has_exits && plan[a.recipes.back()].next == b.recipes[0] && is_pure(plan, a) && is_pure(plan, b);
  };
  for (std::size_t k = 0; k < cycles.size(); ++k) {
    const RecipeId first = cycles[k].recipes[0];
    while (k + 1 < cycles.size() && may_share(cycles[k], cycles[k + 1])) ++k;
    replicate(plan, first, cycles[k].recipes.back());
  }
  if (!cycles.empty()) candidate.serial_cause = cycles[0].cause;

  // From the last, so that splitting a block moves each recipe once.
  const auto recipes = plan.recipes_in(RegionId::loop);
  for (RecipeId id : std::views::reverse(recipes)) {
    if (plan[id].kind == RecipeKind::Call) replicate(plan, id, id);
  }
  return {};
}

}  // namespace lanewise::vplan
