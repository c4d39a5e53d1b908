#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Gives a vector form to a cycle whose next values are linear in its phis, however that is spelt, and says whether it
/// did. It goes once round the cycle, and writes each link as a sum of multiples of the phis, plus an offset:
///
///     shifted = h << 5           32 * h
///     times   = shifted + h      33 * h
///     next    = times + x[i]     33 * h + x[i]
///
/// The result is a `LinearScan`, or a `WeightedSum` if nothing reads the values on the way. Floats need `fast`, and
/// without it the cycle is told that only the order of rounding holds it back.
bool match_linear_cycle(Candidate& candidate, Candidate::Cycle& cycle);

}  // namespace lanewise::vplan
