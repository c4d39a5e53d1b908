#pragma once

#include "opt/kernel.h"
#include "vplan/options.h"
#include "vplan/target.h"

namespace lanewise::vplan {

/// Reshapes each nest in the cheapest of the ways that `opt::propose_reshapings` offers. Each alternative is applied to
/// a copy of its nest alone, and that copy is planned and priced as a kernel.
///
/// A forced option overrules the prices, so that tests reach every reshaping: the one with the most copies is taken,
/// up to the forced number of lanes.
///
/// Leaves:  the alternatives and their prices in the kernel's history.
/// Cost:    one plan of a small nest for each alternative, and one copy of the function if any nest is reshaped.
void reshape_nests(opt::Kernel& kernel, const Target& target, const Options& options);

}  // namespace lanewise::vplan
