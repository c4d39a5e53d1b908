#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Where a masked store takes the target about as long as a mispredicted branch, puts a guard round it, with its
/// neighbours under the same mask and the work that only they need.
///
/// The predicator guards whole arms of a branch. This comes after it has merged stores, and guards those that are left.
Obstacle guard_costly_stores(Candidate& candidate);

}  // namespace lanewise::vplan
