#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Writes a loop's body, turning control flow on which lanes disagree into masks and selects.
///
/// The blocks are written one after another, each under the mask of the lanes that reach it. A phi becomes a select on
/// the edges into its block:
///
///     if x[i] < 0 { y[i] = 0; sign = -1 }        negative = x[i] < 0
///     else { sign = 1 }                    ->    store y[i], 0 under negative
///                                                sign = select negative, -1, 1
///
/// An inner loop stays a loop. If lanes leave it at different times, it carries a mask of those still in it, and the
/// last value that each had of whatever is used afterwards. It ends when no lane is left.
///
/// An exit from the loop becomes a `leave`, and a check a `require`. Either becomes a run-time check instead, if the
/// iteration at which it is taken can be computed in advance.
///
/// Keeps:   each lane's effects and their order. A masked lane has none.
/// Cost:    one walk of the loop.
/// Follows: Karrenberg and Hack, CGO 2011, with the guards of Shin, Hall and Chame, 2004.
Obstacle predicate(Candidate& candidate);

}  // namespace lanewise::vplan
