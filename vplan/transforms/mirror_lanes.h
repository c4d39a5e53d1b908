#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Where reversed loads lead only through lanewise operations to reversed stores, lets whole steps hold their lanes
/// in the order of memory. This serves a loop that must walk down, and spares it every shuffle:
///
///     for k in n - 1..0 step -1 { p[k] = a * p[k] + b * p[k - 1] }
Obstacle mirror_lanes(Candidate& candidate);

}  // namespace lanewise::vplan
