#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Adds to the chosen skeleton what no alternative was priced for, and drops what a constant trip count never runs:
///
/// - a head, where memory is a large part of the work, since a vector that straddles two cache lines costs two
/// accesses;
/// - a streaming version, where the loop fills one array that it does not read;
/// - the bounds within which the vector code runs, and how the scalar loop goes on after it.
Obstacle complete_skeleton(Candidate& candidate);

}  // namespace lanewise::vplan
