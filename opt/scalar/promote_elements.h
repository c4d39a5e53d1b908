#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Keeps an element that is updated again and again in SSA values, and stores it once. State in an array then looks
/// like state in a variable, and can be recognised as a reduction, a counter or a clamp.
///
///                                           t = total[0]
///   for i in 0..n { total[0] += x[i] }  =>  for i in 0..n { t += x[i]; is_stored = true }
///                                           if is_stored { total[0] = t }
///
///   y[i] = a                                t = a
///   if y[i] < 0 { y[i] = 0 }            =>  if t < 0 { t = 0 }
///                                           y[i] = t
///
/// It tries the `Stretch` around all the accesses to an element, and failing that, those around each inner loop's.
///
/// Needs:   no other access in that stretch that may touch the element; a function without dead blocks.
/// Keeps:   an element that is never stored untouched, and one that is out of bounds unread.
/// Cost:    a sort of the accesses to written arrays, and one copy of the function if any element is promoted.
void promote_elements(Kernel& kernel);

/// The same for any function, which it copies first.
void promote_elements_early(Kernel& kernel);

/// Does that ahead of the passes that look for flags and counters among a loop's phis, if some loop tests a fixed
/// integer element of an array that it writes.
void promote_state(Kernel& kernel);

}  // namespace lanewise::opt
