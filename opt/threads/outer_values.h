#pragma once

#include <vector>

#include "opt/threads/independence.h"

namespace lanewise::opt::threads {

/// The values from before a loop that a copy of it needs.
struct OuterValues {
  std::vector<ir::ValueId> inputs;
  /// Pure functions of the frame and the inputs, operands first. Computing them afresh keeps their ranges known.
  std::vector<ir::ValueId> computed;
};

OuterValues outer_values_of(const analysis::Analyses& analyses, const IndependentLoop& loop);

}  // namespace lanewise::opt::threads
