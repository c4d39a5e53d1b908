#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Gives a recipe to each access that its own index settles: contiguous, reversed, uniform, compacted at a counter, or
/// from a table small enough for registers.
///
/// Leaves:  the others as `Read` and `Write`.
Obstacle select_accesses(Candidate& candidate);

}  // namespace lanewise::vplan
