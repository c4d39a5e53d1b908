#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Rolls up a loop that was unrolled by writing its body out several times (rounds.h), whatever that body does.
///
///   for i in 0..m step 2 {                              for k in 0..2 * trips {
///     total += x[i];      y[i] = total            =>      total += x[k];  y[k] = total
///     total += x[i + 1];  y[i + 1] = total              }
///   }
///
/// Keeps:   every action and their order. A check fails, and an exit leaves, as in the round that it stands for.
/// Cost:    a look at each loop's first subscripts; one copy of the function if any loop is rolled up.
void reroll_rounds(Kernel& kernel);

}  // namespace lanewise::opt
