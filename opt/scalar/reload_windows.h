#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Where a loop slides a window along an array by handing loaded values on in variables, reads them from the array
/// again. A second load is cheaper than moving a value across lanes, and it leaves the iterations independent.
///
///   last = x[0]
///   for i in 1..n { y[i] = x[i] - last;  last = x[i] }    =>    for i in 1..n { y[i] = x[i] - x[i - 1] }
///
/// Needs:   an innermost loop, an array that the kernel never writes, and first values that were loaded from just
///          before where the loop starts.
/// Cost:    a look at each header phi, and one copy of the function if any is replaced.
void reload_windows(Kernel& kernel);

}  // namespace lanewise::opt
