#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Runs a loop backwards if most of its accesses walk down through memory, and the order of its iterations does not
/// matter. Its vectors then need no reversing.
///
///   for i in n - 1..-1 step -1 { y[i] = 2 * x[i] }    =>    for i in 0..n { y[i] = 2 * x[i] }
///
/// Keeps:   all results. Which of several failures is reported may change.
/// Cost:    a dependence analysis of each loop that walks down, and one copy of the function if any is reversed.
void reverse_loops(Kernel& kernel);

}  // namespace lanewise::opt
