#pragma once

#include "vplan/build/body.h"

namespace lanewise::vplan {

/// Finds the varying 64-bit phis of an inner loop that 32 bits will hold, such as the ends of a binary search. That may
/// need extents to be small, for which it adds `checks`.
///
/// The ranges hold only in lanes that are still in the loop. No other lane's value is used.
std::vector<analysis::KnownRange> find_small_positions(const SourceLoop& source, analysis::LoopId inner,
                                                       RuntimeChecks& checks);

}  // namespace lanewise::vplan
