#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Settles each branch whose outcome can be proved, such as the bounds check of `x[i]` in a loop over `0..n`.
///
///   branch %inside, access, failure    =>    branch true, access, failure
///
/// Leaves:  the blocks that no longer run, and poison as their inputs to phis. The next copy drops both.
/// Keeps:   the graph, and so the analyses, except the trip counts of the loops around a settled branch.
/// Cost:    a short proof search for each branch; no copy.
void prove_branches(Kernel& kernel);

}  // namespace lanewise::opt
