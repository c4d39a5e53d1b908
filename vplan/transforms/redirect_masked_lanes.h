#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Frees a short replicate region of its masks, by sending the lanes outside them to spare memory in vector code:
///
///     if inside { counts[bin] += 1 }     ->     place = select(inside, bin, spare + lane);  counts[place] += 1
///
/// Every lane then runs the same straight code, and none tests a bit. What the redirected lanes load is never used, as
/// with any masked load.
Obstacle redirect_masked_lanes(Candidate& candidate);

}  // namespace lanewise::vplan
