#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Splits an integer sum into its addends, if any of them suits an operation that adds neighbouring lanes.
///
///     total += abs(i32(a[i]) - i32(b[i])) + i32(c[i] < 0)      sum_abs_diff on bytes, and a count of mask bits
///
/// Needs:   classified phis.
Obstacle split_sums(Candidate& candidate);

}  // namespace lanewise::vplan
