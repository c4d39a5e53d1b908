#pragma once

#include <vector>

#include "analysis/analyses.h"
#include "vplan/cost/sequences.h"
#include "vplan/scalar/hammocks.h"
#include "vplan/scalar/regrouping.h"

/// The cost model for scalar code. It is priced as model.h prices a step, so that the two compete.
///
/// How often the data's branches are foreseen is not known. A geometric mean of always and never errs least, as a
/// ratio, in either case. A hammock is flattened if the loop is then quicker than that mean.
namespace lanewise::vplan {

struct ScalarCycles {
  float expected;
  float foreseen;  // If the CPU predicts every branch, as it does on skewed or sorted data.
};

struct ScalarPlan {
  ScalarCycles cycles{};        // Of one iteration, without those of its inner loops.
  bool is_chain_bound = false;  // An iteration mostly waits for the one before.
  std::vector<Hammock> flattened = {};
  std::vector<Regrouped> runs = {};
};

ScalarPlan plan_scalar_loop(const analysis::Analyses& analyses, analysis::LoopId loop, Prices& prices);

}  // namespace lanewise::vplan
