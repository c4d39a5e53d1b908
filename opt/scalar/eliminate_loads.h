#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Removes each load whose value is known, and moves each invariant one out of the loops that do not write its array.
/// A value is known from a constant table, or from an access to the same element that dominates the load.
///
///   for i in 0..n {                  g = gain[0]
///     y[i] = x[i] * gain[0]    =>    for i in 0..n { t = x[i] * g; y[i] = t; z[i] = t + 1 }
///     z[i] = y[i] + 1
///   }
///
/// Leaves:  no unreachable block, and ids in program order, which the later passes need.
/// Cost:    one copy of the function, always. It is the copy that clears up after the passes that work in place.
void eliminate_loads(Kernel& kernel);

}  // namespace lanewise::opt
