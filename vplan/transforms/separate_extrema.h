#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Takes the `else` out from between a minimum and a maximum of the same values, so that neither reads the other.
///
///     if x < low { low = x } else if x > high { high = x }    =>    if x < low { low = x };  if x > high { high = x }
///
/// That is right as long as `low <= high`. The two only move apart, so it is enough that they start so, and otherwise
/// the loop is left to scalar code.
///
/// Needs:   a body, which it edits in place.
Obstacle separate_extrema(Candidate& candidate);

}  // namespace lanewise::vplan
