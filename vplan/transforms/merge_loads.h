#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Makes one gather of those that the arms of a branch make from one array. A gather costs as much for a few lanes as
/// for all.
///
///     a = load t[-k] under k < 0;  b = -a                 c = load t[k < 0 ? -k : k]
///     c = load t[k] under k >= 0                    =>    b = -c
///
/// The earlier load, and what uses it, waits for the later one. The bounds checks stay where they are.
///
/// Needs:   a body, an array that it does not write, and masks that share no lane unless the indices are the same.
Obstacle merge_loads(Candidate& candidate);

}  // namespace lanewise::vplan
