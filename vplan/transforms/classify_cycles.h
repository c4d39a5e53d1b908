#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Gives a recipe to each remaining phi that has a vector form: a splice if it lies on no cycle, and otherwise a
/// conditional counter or a scan.
///
/// Needs:   ordered recipes.
/// Leaves:  in `Candidate::dependence_cycles` those that must run lane by lane.
Obstacle classify_cycles(Candidate& candidate);

}  // namespace lanewise::vplan
