#pragma once

#include "vplan/candidate.h"

/// Loads of what the loop stored a small constant number of iterations earlier. Such a load would wait for the store,
/// and much longer if it spans two, so its value stays in registers.
namespace lanewise::vplan {

/// Where the load is only folded into what is stored, the loop is so many scans, interleaved, and its steps may be of
/// any length. The same goes for a value that passes through a queue of phis.
///
///     line[i] += line[i - 3]        a strided scan of `line[i]`
Obstacle form_strided_scans(Candidate& candidate);

/// Makes any other such load a `DelayedLoad`, once the order or the length of a step meets its dependence.
Obstacle delay_loads(Candidate& candidate);

}  // namespace lanewise::vplan
