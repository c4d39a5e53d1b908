#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Counts an inner loop from 0, if its range slides along with an outer loop and keeps its length. Lanes from the outer
/// loop then agree on the counter, and run the inner loop together.
///
///   for i in 0..n {                                   for i in 0..n {
///     for j in i..i + k { total += x[j] }     =>        for t in 0..k { total += x[i + t] }
///   }                                                 }
///
/// Leaves:  a cold copy of the outer loop, if the window's ends may overflow.
/// Cost:    a look at each inner loop's range; one copy of the function if any slides.
void anchor_windows(Kernel& kernel);

}  // namespace lanewise::opt
