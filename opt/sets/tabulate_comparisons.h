#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Replaces many comparisons of one integer with constants, in a loop, by a range test, a bit set or a table:
///
///     c == ' ' || c == '\t' || c == '\n' || c == '\r'          ->   HASHED[c & 15] == c
///     k == 1 ? 31 : k == 2 ? 28 : k == 3 ? 31 : ... : 0        ->   TABLE[min(k - 1, 12)]
///
/// They may be joined by branches, logic or selects, in any way. What they compute is found by running them on each
/// number at which a comparison changes its outcome.
void tabulate_comparisons(Kernel& kernel);

}  // namespace lanewise::opt
