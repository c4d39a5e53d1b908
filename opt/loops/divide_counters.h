#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Makes an induction of each quotient that grows by a whole number in each iteration. The remainder is invariant.
///
///   for at in 0..3 * n step 3 { y[at / 3] = x[at] }    =>    i = 0;  for at in 0..3 * n step 3 { y[i] = x[at];  i += 1 }
///
/// Cost:    one walk; one copy of the function if there is such a quotient.
void divide_counters(Kernel& kernel);

}  // namespace lanewise::opt
