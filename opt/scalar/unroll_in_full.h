#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Writes out each short loop of constant trip count, so that the loop around it can give the lanes.
///
///   for k in 0..3 { s += w[k] * x[i + k] }    =>    s += w[0] * x[i];  s += w[1] * x[i + 1];  s += w[2] * x[i + 2]
///
/// Leaves:  the trip counts in `History::unrolled`.
/// Cost:    the trip count of each loop, and one copy of the function if any is unrolled.
void unroll_in_full(Kernel& kernel);

}  // namespace lanewise::opt
