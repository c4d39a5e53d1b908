#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Reads a bound once, with its checks, where a loop's test reads it again in every iteration. The loop may then have a
/// trip count. The test runs at least once, so nothing is read or checked that would not have been.
///
///   while at < ends[row] { .. }    =>    end = ends[row];  while at < end { .. }
///
/// Cost:    a look at the start of each loop without a guard; one copy of the function if any changes.
void hoist_bounds(Kernel& kernel);

}  // namespace lanewise::opt
