#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Joins accesses of one stride to neighbouring elements into groups, which move whole vectors or whole rows.
///
/// The loads of a group all happen at its first member, and its stores at its last, so neither may pass an access that
/// it depends on. Accesses that would gain nothing stay as they are.
Obstacle form_interleave_groups(Candidate& candidate);

}  // namespace lanewise::vplan
