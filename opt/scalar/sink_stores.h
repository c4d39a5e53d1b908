#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Where every side of an `if` ends by storing to one element, stores once after them instead, which needs no mask.
///
///   if c { y[i] = a } else { y[i] = b }    =>    y[i] = phi(a, b)
///
/// Leaves:  values whose ids are out of program order, until the next copy.
/// Cost:    a look at the end of each block that jumps to a join; no copy.
void sink_stores(Kernel& kernel);

}  // namespace lanewise::opt
