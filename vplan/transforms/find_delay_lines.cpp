#include "vplan/transforms/find_delay_lines.h"

#include "vplan/transforms/subscripts.h"

namespace lanewise::vplan {
namespace {

bool always_runs_as(const Plan& plan, RecipeId id, RecipeKind kind) {
  return plan[id].kind == kind && plan.is_top_level(id) && !plan[id].is_masked();
}

/// Whether the load reads exactly what the store wrote, `distance` iterations before.
bool is_delay_line(const Candidate& candidate, const Dependence& dependence, const check::Distance& distance) {
  const Plan& plan = candidate.plan;
  const RecipeId load = plan.accesses[dependence.first].recipe;
  const RecipeId store = plan.accesses[dependence.second].recipe;
  if (!always_runs_as(plan, load, RecipeKind::Load) || !always_runs_as(plan, store, RecipeKind::Store)) return false;
  // The line is filled by a masked load.
  if (!can_mask(candidate.target, plan[load])) return false;
  // The check must be on the whole indices, or the two might lie in different rows.
  const ir::Inst& reading = candidate.source.function[dependence.facts.first];
  const ir::Inst& writing = candidate.source.function[dependence.facts.second];
  if (reading.args[0] != writing.args[0] || distance != check::Distance{reading.args[1], writing.args[1]}) return false;
  const auto involves_load = [&](const Dependence& other) {
    return other.first == dependence.first || other.second == dependence.first;
  };
  return std::ranges::count_if(plan.dependences, involves_load) == 1;
}

}  // namespace

Obstacle find_delay_lines(Candidate& candidate) {
  Plan& plan = candidate.plan;
  // Each step must run exactly as many lanes as the one check on them allows.
  if (!plan.may_mask_tail || plan.has_exits || plan.checks.has<check::Phase>()) return {};
  if (std::ranges::count_if(plan.checks, bounds_step) != 1) return {};
  const auto* distance = std::get_if<check::Distance>(std::ranges::find_if(plan.checks, bounds_step));
  if (distance == nullptr) return {};

  for (const Dependence& dependence : plan.dependences) {
    if (!is_delay_line(candidate, dependence, *distance)) continue;
    const RecipeId store = plan.accesses[dependence.second].recipe;
    plan.delay_lines.push_back({plan.accesses[dependence.first].recipe, store});
  }
  return {};
}

}  // namespace lanewise::vplan
