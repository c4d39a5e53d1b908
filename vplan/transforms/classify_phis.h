#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Gives a recipe to each header phi that is no obstacle to running iterations side by side: the inductions, and the
/// reductions and selections that each lane can keep for itself, since nothing reads them on the way.
///
/// Leaves:  the others as `Phi`, and an induction as the position of the plan.
Obstacle classify_phis(Candidate& candidate);

}  // namespace lanewise::vplan
