#pragma once

#include "analysis/analyses.h"
#include "vplan/cost/sequences.h"

namespace lanewise::vplan {

struct ScalarCycles {
  float expected;
  float foreseen;  // If the CPU predicts every branch, as it does on skewed or sorted data.
};

/// The cycles of one iteration of a loop as scalar code, without those of its inner loops. It is priced as model.h
/// prices a step, so that the two compete.
ScalarCycles scalar_cycles(const analysis::Analyses& analyses, analysis::LoopId loop, Prices& prices);

}  // namespace lanewise::vplan
