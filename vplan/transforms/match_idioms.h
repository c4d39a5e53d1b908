#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Picks the recipes for arithmetic that has a quicker form at any width: fused multiply-adds and reciprocal roots
/// under `fast`, and 64-bit divisions whose dividends are usually small.
Obstacle match_idioms(Candidate& candidate);

}  // namespace lanewise::vplan
