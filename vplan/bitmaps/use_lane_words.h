#pragma once

#include "vplan/candidate.h"

/// A *lane word* is a row of conditions as one integer, with a bit for each lane of the step. A bitmap holds its
/// conditions so, and logic on them takes one scalar instruction for all lanes:
///
///     a = read bool valid, i               a = bitmap load valid, i
///     b = read bool wanted, i              b = bitmap load wanted, i
///     m = (a & x[i] > 0) & b        ->     m = x[i] > 0 & mask from word (a & b)
namespace lanewise::vplan {

/// Gives the accesses to bits their recipes, and keeps conditions in lane words for as long as it can.
Obstacle use_lane_words(Candidate& candidate);

}  // namespace lanewise::vplan
