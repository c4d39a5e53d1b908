#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Finds the stored records whose fields are all computed alike from loaded ones, as the channels of a pixel are, and
/// computes them as they lie in memory. recipes/records.cpp has a picture.
///
/// Needs:   interleave groups, and `Widen` recipes that still match the instructions of the body.
Obstacle pack_records(Candidate& candidate);

}  // namespace lanewise::vplan
