#pragma once

#include "vplan/candidate.h"

/// Finds the integer phis of the vector loop that narrower lanes can carry. There are two kinds:
///
///     total += i64(x[i]);  y[i] = u32(total)      nothing ever reads the high bits of the sum
///     if x[i] > most { most = x[i] }              an `i64` that only takes bytes, once it has left its first value
///
/// A first value that does not fit, such as `i64.max`, is clamped to just past the others. It then compares with them
/// as before, and is told from them afterwards.
namespace lanewise::vplan {

struct NarrowCycle {
  Body::NarrowPhi phi;
  /// The phi, all on the way to its next value, and the comparisons that decide it. These must narrow as one, or
  /// conversions would hide the reduction that they are.
  ir::Values members;
  bool drops_high_bits = false;
};

std::vector<NarrowCycle> find_narrow_cycles(const Candidate& candidate);

}  // namespace lanewise::vplan
