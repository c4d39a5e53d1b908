#pragma once

#include <functional>
#include <stdexcept>

#include "dsl/program.h"
#include "frontend/lower.h"
#include "vplan/candidate.h"
#include "vplan/pipeline.h"
#include "vplan/plain_target.h"

namespace lanewise::vplan {

/// The frontend's SSA for the one kernel in `source`.
inline ir::Function lowered(const std::string& source) {
  const dsl::Program program = dsl::check(source);
  if (!program.ok) throw std::invalid_argument(program.diagnostics[0].message);
  return frontend::lower(*program.kernels.at(0)).function;
}

/// Compiles with 4 lanes from the outermost loop and every verifier on. `edit` acts as a last step of the pass named.
inline void compile_with_edit(ir::Function ssa, std::string_view pass, const std::function<void(Plan&)>& edit) {
  Options options{.verify = true, .force_lanes = 4, .force_unroll = 1, .force_depth = 1};
  int edits = 0;
  options.observer = [&](std::string_view name, const Candidate& candidate) {
    if (name != pass) return;
    ++edits;
    edit(const_cast<Plan&>(candidate.plan));
  };
  plan_kernel(std::move(ssa), PlainTarget(), options);
  if (edits != 1) throw std::logic_error("not exactly one plan came through " + std::string(pass));
}

inline Plan complete_plan(ir::Function ssa) {
  Plan copy;
  compile_with_edit(std::move(ssa), "complete_skeleton", [&](Plan& plan) { copy = plan; });
  return copy;
}

inline RecipeId first_recipe(const Plan& plan, RecipeKind kind) {
  for (RecipeId id : plan.recipes_in(RegionId::top)) {
    if (plan[id].kind == kind) return id;
  }
  throw std::logic_error("the plan has no " + std::string(name_of(kind)));
}

}  // namespace lanewise::vplan
