#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Index-set splitting: gives the iterations at the ends of a range loops of their own, so that the interior
/// (borders.h) is free of tests of the counter, of clamps and of periodic boundaries.
///
///   for i in 0..n {                                       i = 0:            y[0] = x[0] + x[1 % n]
///     y[i] = x[max(i - 1, 0)] + x[(i + 1) % n]     =>     for i in 1..n - 1 { y[i] = x[i - 1] + x[i + 1] }
///   }                                                     i = n - 1:        y[i] = x[i - 1] + x[(i + 1) % n]
///
/// In a nest it splits the loop that stores, and not those inside it that gather a window of neighbours.
///
/// Keeps:   the order of the iterations.
/// Cost:    one walk; one copy of the function if a loop is split, in which that loop occurs up to four times.
void split_at_borders(Kernel& kernel);

}  // namespace lanewise::opt
