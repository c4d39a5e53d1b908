#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Puts each remaining cycle, and each call, into a region that runs lane by lane.
///
/// Neighbouring cycles without effects share a region, which lets their chains overlap.
Obstacle form_replicate_regions(Candidate& candidate);

}  // namespace lanewise::vplan
