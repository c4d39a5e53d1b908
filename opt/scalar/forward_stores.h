#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Hands a stored value to the load that reads it back a few iterations later, through a queue of phis. A dependence
/// through memory thus becomes a recurrence, which may be a scan. This is predictive commoning of stores.
///
///                                                   last = y[0]
///   for i in 1..n { y[i] = y[i - 1] + x[i] }  =>    for i in 1..n { last += x[i]; y[i] = last }
///
/// Where the element is stored only sometimes, or several times, the queue takes what it holds as the iteration ends.
///
/// Needs:   a loop whose stores to that array lie at constant distances from the load, and an access to the
///          stored element in every iteration.
/// Cost:    a look at each loop's accesses, and a copy or two of the function if any load is replaced.
void forward_stores(Kernel& kernel);

}  // namespace lanewise::opt
