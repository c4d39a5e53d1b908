#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Gives each `while` loop that counts the header of a `for` loop: an `I64` counter, and a strict test of that counter
/// alone (exit_tests.h). It then has a trip count, and its counter a range.
///
///   var k: i32 = 0                                 if n > i32.max { the loop as written }
///   while k + 1 <= n { y[k] = 0;  k += 1 }    =>   else { for i in 0..n { y[i] = 0 } }
///
/// Leaves:  a cold copy of the nest for the values at which a counter would wrap, unless there are none.
/// Cost:    a look at each loop's test; one copy of the function if any changes.
void normalize_counters(Kernel& kernel);

}  // namespace lanewise::opt
