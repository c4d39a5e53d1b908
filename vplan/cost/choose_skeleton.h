#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// For each VF and UF, and each way to run the tail: legalizes the versions, builds the skeleton and prices it. The
/// plan takes the cheapest, where more code must be clearly quicker. `Candidate::alternatives` lists them all.
///
/// Needs:   a plan whose recipes have widths.
/// Leaves:  a skeleton of a main loop and an epilogue, for `complete_skeleton` to add to.
Obstacle choose_skeleton(Candidate& candidate);

}  // namespace lanewise::vplan
