#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Settles each memory dependence: by a constraint on the order of its accesses, by a bound on the lanes of a step, or
/// by a check at run time.
///
/// Leaves:  `Candidate::constraints`, for `order_recipes` to meet.
Obstacle add_runtime_checks(Candidate& candidate);

}  // namespace lanewise::vplan
