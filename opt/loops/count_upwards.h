#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Gives a loop that counts down a counter that goes up, if it may have borders or rings for later passes to find. Its
/// iterations keep their order.
///
///   for x in w - 1..-1 step -1 { if x > 0 { .. } }    =>    for k in 0..w { x = w - 1 - k;  if x > 0 { .. } }
///
/// Cost:    a walk of each loop that counts down; one copy of the function if any changes.
void count_upwards(Kernel& kernel);

}  // namespace lanewise::opt
