#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Finds the loads of what a store wrote a run-time number of iterations earlier, as in `y[i] += y[i - delay]`.
///
/// If that distance is short, such a load spans recent stores, and waits for them to retire. The skeleton may then get
/// a version whose steps are exactly that long, and which keeps what it stored in registers.
Obstacle find_delay_lines(Candidate& candidate);

}  // namespace lanewise::vplan
