#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Gives a check scalar tests that show at once that no lane fails it: its own condition if that is uniform, and for an
/// index that runs steadily across the lanes, the bounds of its two ends.
Obstacle add_quick_tests(Candidate& candidate);

}  // namespace lanewise::vplan
