#include "vplan/transforms/classify_phis.h"

#include "analysis/recurrences.h"
#include "vplan/recipes/reduction.h"
#include "vplan/transforms/derive.h"
#include "vplan/transforms/selections.h"
#include "vplan/transforms/zero_signs.h"

namespace lanewise::vplan {
namespace {

using ir::Op;
using ir::ValueId;

/// The recipes for an induction's stride, where that is known only at run time.
RecipeId derive_stride(Candidate& candidate, RecipeId induction) {
  Plan& plan = candidate.plan;
  Deriver derive(plan, induction);
  const ir::Type type = plan[induction].element;
  const analysis::Polynomial step =
      candidate.analyses->evolution.induction(Candidate::instruction_for(induction))->step;
  RecipeId sum = plan.add_constant(type, step.constant);
  for (const analysis::Term& term : step.terms) {
    RecipeId product = plan.add_constant(type, term.coefficient);
    for (ValueId factor : term.factors) {
      if (factor == ValueId::none) continue;
      product = derive.binary(Op::Mul, derive.resized(Candidate::recipe_for(factor), type, false), product);
    }
    sum = derive.binary(Op::Add, sum, product);
  }
  return sum;
}

void make_induction(Candidate& candidate, RecipeId id) {
  Plan& plan = candidate.plan;
  const Recipes stride = plan[id].shape.stride ? Recipes{} : Recipes{derive_stride(candidate, id)};
  plan[id].kind = RecipeKind::Induction;
  plan[id].operands = stride;
  if (plan.position == RecipeId::none && plan[id].element == ir::kI64 && plan[id].shape.stride == 1) plan.position = id;
}

void add_position(Plan& plan) {
  const analysis::Shape counts{analysis::Shape::Kind::Strided, true, 1};
  plan.position =
      plan.recipes.add({.kind = RecipeKind::Induction, .op = Op::Phi, .element = ir::kI64, .shape = counts});
  plan.place(plan.position, plan[RegionId::loop].entry, RecipeId::none);
}

ZeroSign zero_sign_of(const ir::Function& function, const analysis::Reduction& reduction) {
  if (reduction.op != Op::FMin && reduction.op != Op::FMax) return ZeroSign::Same;
  ir::Values terms;
  for (ValueId fold : reduction.folds) terms.push_back(function[fold].args[1]);
  return vplan::zero_sign_of(function, terms);
}

void match_reduction(Candidate& candidate, const analysis::Recurrences& recurrences, RecipeId id, bool has_effects) {
  const std::optional<analysis::Reduction> found = recurrences.reduction(Candidate::instruction_for(id));
  if (!found || found->needs_fast) return;
  Recipe reduction = candidate.plan[id];
  reduction.kind = RecipeKind::Reduction;
  reduction.op = found->op;
  reduction.imm = static_cast<std::int64_t>(zero_sign_of(candidate.body.function, *found));
  // A loop that has stored anything cannot be run again.
  if (!may_run_again(reduction) || !has_effects) candidate.plan[id] = reduction;
}

}  // namespace

Obstacle classify_phis(Candidate& candidate) {
  Plan& plan = candidate.plan;
  Recipes others;
  for (RecipeId live_out : plan.live_outs) {
    if (plan[live_out].operands.empty()) continue;
    const RecipeId phi = plan[live_out].operands[0];
    if (!plan[phi].varies()) {
      make_induction(candidate, phi);
    } else if (plan[phi].operands[0] == phi) {
      plan[phi].kind = RecipeKind::Unchanged;
      plan[phi].operands.clear();
      plan[live_out].operands.clear();
    } else {
      others.push_back(phi);
    }
  }
  if (plan.position == RecipeId::none) add_position(plan);
  if (others.empty()) return {};

  const analysis::Recurrences recurrences(*candidate.analyses, Body::kLoop);
  const bool has_effects =
      std::ranges::any_of(plan.recipes, [](const Recipe& recipe) { return has(recipe.kind, kWrites); });
  for (RecipeId phi : others) match_reduction(candidate, recurrences, phi, has_effects);
  others.erase_if([&](RecipeId phi) { return plan[phi].kind != RecipeKind::Phi; });
  match_selections(candidate, recurrences, others);
  return {};
}

}  // namespace lanewise::vplan
