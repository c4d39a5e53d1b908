#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Undoes strip-mining by hand: two loops that count through one range, in strips of a constant length, become one.
///
///   for b in 0..n step 64 { for i in b..min(b + 64, n) { y[i] = 0 } }    =>    for i in 0..n { y[i] = 0 }
///   for b in 0..m { for j in 0..8 { total += x[8 * b + j] } }            =>    for i in 0..8 * m { total += x[i] }
///
/// Keeps:   the order of the iterations.
/// Cost:    a look at each nest of two loops; one copy of the function if any is merged.
void merge_strips(Kernel& kernel);

}  // namespace lanewise::opt
