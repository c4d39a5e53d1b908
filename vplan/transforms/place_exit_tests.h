#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Tests the exits as late as can be, just before the first recipe that must not run for lanes past one, so that one
/// test serves several.
Obstacle place_exit_tests(Candidate& candidate);

}  // namespace lanewise::vplan
