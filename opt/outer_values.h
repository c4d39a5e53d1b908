#pragma once

#include <vector>

#include "analysis/analyses.h"

namespace lanewise::opt {

/// The values from before a loop that a copy of it needs.
struct OuterValues {
  std::vector<ir::ValueId> inputs;
  /// Pure functions of the frame and the inputs, operands first. Computing them afresh keeps their ranges known.
  std::vector<ir::ValueId> computed;
};

OuterValues outer_values_of(const analysis::Analyses& analyses, analysis::LoopId loop);

}  // namespace lanewise::opt
