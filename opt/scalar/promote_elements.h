#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Keeps an element that a loop updates at a fixed address in a phi, where it can be recognised as a reduction.
///
///                                          t = total[0]
///   for i in 0..n { total[0] += x[i] }  =>  for i in 0..n { t += x[i]; is_stored = true }
///                                          if is_stored { total[0] = t }
///
/// Needs:   no other access in the loop that may touch the element.
/// Keeps:   an element that the loop never stores untouched, and one that is out of bounds unread.
/// Cost:    a look at each loop's stores, and one copy of the function if any is promoted.
void promote_elements(Kernel& kernel);

}  // namespace lanewise::opt
