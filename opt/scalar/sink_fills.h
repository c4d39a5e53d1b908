#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Where a whole array is filled with one value, and the next loop that uses it visits each element once, fills each
/// element as that loop gets to it. `promote_elements` then makes one store of the two, which needs no mask.
///
///   y = 0                                                 for i in 0..n {
///   for i in 0..n { if x[i] > 0 { y[i] = x[i] } }    =>     y[i] = 0;  if x[i] > 0 { y[i] = x[i] }
///                                                         }
///
/// So it does with a copy of an input, such as `y = 2 * x`, if that loop goes on to change the elements.
/// A scratch array starts filled with zeros, so one that is overwritten before it is read is no longer cleared.
///
/// Leaves:  the filling loop, perhaps with nothing to do.
/// Cost:    a look at each loop's stores, and one copy of the function if a fill is sunk.
void sink_fills(Kernel& kernel);

}  // namespace lanewise::opt
