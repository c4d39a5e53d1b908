#pragma once

#include "analysis/recurrences.h"
#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Recognizes argmin, argmax and find-last: header phis that take new values together, and that nothing else reads.
/// They get the recipes of recipes/selection.cpp, and the old phis and their updates are left dead.
///
/// Each phi's next value is read as an `Update`. If a condition compares the new value with the phi itself, that phi is
/// the *leader*, and the phis that depend on it must be *companions*, which have the very same conditions:
///
///     best  = select(c & x < best, x, best)        conditions {c}, and x must beat the leader
///     place = select(c & x < best, i, place)       the same, so a companion
///
/// Under `!(x >= best)` or `min(x, best)` a NaN wins, and then so does whatever comes next, which lanes cannot do side
/// by side. So they leave the loop to scalar code at the first NaN.
void match_selections(Candidate& candidate, const analysis::Recurrences& recurrences, const Recipes& phis);

}  // namespace lanewise::vplan
