#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Notes which values hot vector code reads. Those that only a failing check reads are left to its cold code, and a
/// replicate region whose work is all under one mask takes that mask, so as to visit only those lanes.
Obstacle find_readers(Candidate& candidate);

}  // namespace lanewise::vplan
