#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Computes what a loop's inductions will be at its end, where that gains something.
///
/// A cursor that runs on through an inner loop becomes an induction of the outer loop too:
///
///   for y in 0..h {                             for y in 0..h {
///     for x in 0..w { ..;  at += 1 }     =>       for x in 0..w { .. }
///   }                                             at += w
///                                               }
///
/// And a loop that does nothing but count, as splitting leaves them, is removed.
///
/// Cost:    a look at each loop's phis; one copy of the function for each level of a nest that changes.
void close_counters(Kernel& kernel);

}  // namespace lanewise::opt
