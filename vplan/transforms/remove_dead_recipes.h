#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Drops the recipes that no effect and no live-out needs, and the dependences of dropped accesses.
Obstacle remove_dead_recipes(Candidate& candidate);

}  // namespace lanewise::vplan
