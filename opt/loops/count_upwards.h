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

/// The same for a loop that counts what is left only to tell how far it has come.
///
///   while left > 0 { y[n - left] = 0;  left -= 1 }    =>    for i in 0..n { y[i] = 0 }
void count_what_is_done(Kernel& kernel);

}  // namespace lanewise::opt
