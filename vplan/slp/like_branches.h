#pragma once

#include "opt/kernel.h"

namespace lanewise::vplan {

/// Turns into selects the branches that like recurrences each have a copy of, so that they can be packed.
///
///     if v0 > peak0 { peak0 = v0 } else { peak0 *= 0.99 }          peak0 = v0 > peak0 ? v0 : peak0 * 0.99
///     if v1 > peak1 { peak1 = v1 } else { peak1 *= 0.99 }    =>    peak1 = v1 > peak1 ? v1 : peak1 * 0.99
///
/// Needs:   an innermost loop with like phis, and arms of a little arithmetic and of loads that are in bounds.
/// Cost:    a look at each loop that has several branches, and two copies of the function if any are flattened.
void flatten_like_branches(opt::Kernel& kernel);

}  // namespace lanewise::vplan
