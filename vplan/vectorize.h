#pragma once

#include "opt/kernel.h"
#include "vplan/pipeline.h"

namespace lanewise::vplan {

/// Chooses the loops to vectorize, and writes the kernel with their vector code, in operations that the target has.
Plan vectorize(opt::Kernel& kernel, const Target& target, const Options& options);

/// The cycles that the kernel's loops would take in that plan, at the trip counts of `analysis::expected_trips`.
float estimate_cycles(opt::Kernel& kernel, const Target& target, const Options& options);

}  // namespace lanewise::vplan
