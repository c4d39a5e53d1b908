#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Gives each recipe the width of its lanes, which says how many of them share a register.
Obstacle assign_widths(Candidate& candidate);

}  // namespace lanewise::vplan
