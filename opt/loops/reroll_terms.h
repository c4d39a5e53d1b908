#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Rolls up a search or a reduction that was unrolled by hand (repeats.h), so that its accesses are contiguous.
/// Unlike `reroll_rounds` it regroups terms, but allows few other actions.
///
///   for i in 0..m step 2 { a += x[i];  b += x[i + 1] }    =>    for k in 0..2 * trips { a += x[k] }
///   return a + b                                                return a + b
///
/// Where the new loop meets an exit, the iteration that holds that element runs again as it was written, and takes it.
///
/// Cost:    a look at each loop's first subscripts; one copy of the function if any loop is rolled up.
void reroll_terms(Kernel& kernel);

}  // namespace lanewise::opt
