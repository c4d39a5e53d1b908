// The branches within a step, which all lanes take together: round a guard, and out of an inner loop.
//
// The ways to the end of a region are numbered, and each `Merge` after it has an operand for each way. A guard's are
// 0, round it, and 1, through it. An inner loop's are its `ExitIf` recipes, in order.

#include "vplan/recipes/control.h"

#include "vplan/cost/bill.h"
#include "vplan/recipes/behavior.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;
using ir::Values;

namespace {

/// The `way`-th operands of phis or merges, as one flat list: a scalar or a row of pieces for each.
Values inputs_of(Step& step, const Recipes& phis, std::size_t way) {
  Values inputs;
  for (RecipeId phi : phis) {
    const RecipeId input = step.plan[phi].operands[way];
    if (step.plan[phi].varies()) {
      inputs.append(step.pieces(input, step.lanes_of(phi)));
    } else {
      inputs.push_back(step.scalar(input));
    }
  }
  return inputs;
}

/// Deals such a list out again.
void bind(Step& step, const Recipes& phis, std::span<const ValueId> values) {
  for (RecipeId phi : phis) {
    const Recipe& recipe = step.plan[phi];
    const int count = recipe.varies() ? step.pieces_of(recipe) : 1;
    if (recipe.varies()) {
      step.set_pieces(phi, values.first(count));
    } else {
      step.set_scalar(phi, values[0]);
    }
    values = values.subspan(count);
  }
}

}  // namespace

/// InnerPhi (first, next) and Merge (a value for each way). The region that they belong to gives them their values.
const Behavior behaviors::kInnerPhi{"vv", costs_nothing, emits_nothing};
const Behavior behaviors::kMerge{"vv*", costs_nothing, emits_nothing};

// EnterIf (condition): a guard's first recipe. As RestartIf, it leaves a cold guard's work to a later version.
namespace {

void price_enter_if(Bill& bill, const Recipe& recipe) {
  // Whether some lane needs a guard depends on the data. A condition that is the same for all lanes seldom changes.
  constexpr float kMispredictionRate = 0.1F;
  const bool is_on_lanes = bill.plan[recipe.operands[0]].kind == RecipeKind::AnyLane;
  bill.branch(is_on_lanes && !bill.plan.is_cold(bill.recipe()) ? kMispredictionRate : 0);
}

void price_branch(Bill& bill, const Recipe& /*recipe*/) { bill.branch(); }

}  // namespace
const Behavior behaviors::kEnterIf{"u", price_enter_if, emits_nothing};
const Behavior behaviors::kRestartIf{"u", price_branch, emits_nothing};

void execute_guard(Step& step, RegionId region, const std::function<void()>& execute_chain) {
  const Plan& plan = step.plan;
  const RecipeId control = plan.control_of(region);
  const ValueId is_needed = step.scalar(plan[control].operands[0]);
  const Recipes merges = plan.merges_after(region);
  if (step.kind_of(control) == RecipeKind::RestartIf) {
    step.restart_if(is_needed);
    bind(step, merges, inputs_of(step, merges, 0));
    return;
  }
  ir::Join done(step.out.builder);
  done.arrive_if(step.out.unary(Op::Not, is_needed), inputs_of(step, merges, 0), plan[region].is_cold);
  execute_chain();
  done.arrive(inputs_of(step, merges, 1));
  bind(step, merges, done.start());
}

// ExitIf (condition): way `imm` out of an inner loop.
namespace {

void execute_exit_if(Step& step, RecipeId id) {
  const Recipe& recipe = step.plan[id];
  const Values inputs = inputs_of(step, step.plan.merges_after(step.plan.region_of(id)), recipe.imm);
  step.inner_exit->branch_here_if(step.scalar(recipe.operands[0]), inputs);
}

}  // namespace
const Behavior behaviors::kExitIf{"u", price_branch, execute_exit_if};

void execute_inner_loop(Step& step, RegionId region, const std::function<void()>& execute_chain) {
  const Plan& plan = step.plan;
  ir::Builder& builder = step.out.builder;
  Recipes phis;
  for (RecipeId id : plan.recipes_in(plan[region].entry)) {
    if (plan[id].kind == RecipeKind::InnerPhi) phis.push_back(id);
  }
  ir::Join done(builder);
  ir::Join* const outer_exit = std::exchange(step.inner_exit, &done);

  Values values = inputs_of(step, phis, 0);
  builder.begin_loop(plan[region].source_loop);
  for (ValueId& value : values) value = builder.loop_phi(value);
  bind(step, phis, values);
  execute_chain();
  const Values next = inputs_of(step, phis, 1);
  for (std::size_t k = 0; k < next.size(); ++k) builder.set_next(values[k], next[k]);
  builder.end_loop();

  step.inner_exit = outer_exit;
  bind(step, plan.merges_after(region), done.start());
}

}  // namespace lanewise::vplan
