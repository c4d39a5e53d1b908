#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Replaces integer divisions by cheaper operations, where enough is known of their operands.
///
///   a / b,  a % b    neither is negative               the unsigned operation
///   a % b            0 <= a <= b, as in (i + 1) % n    a < b ? a : 0
///   a / 2^k          the low k bits of a are 0         a >> k
///
/// Leaves:  values whose ids are out of program order, until the next copy.
/// Cost:    one walk; no copy.
void simplify_divisions(Kernel& kernel);

}  // namespace lanewise::opt
