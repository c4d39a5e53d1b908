#pragma once

#include "vplan/candidate.h"

/// Sums that are kept within bounds in each iteration. Each function gives a cycle of one phi a vector form, and says
/// whether it did.
namespace lanewise::vplan {

/// A sum that is reduced by a modulus, as in `a = (a + x[i]) % 65521`. Where a whole step's terms cannot overflow, this
/// is the remainder of a plain scan.
bool match_modular_sum(Candidate& candidate, const Recipes& cycle);

/// An integer that passes through additions, then minima or maxima, and then more additions, with choices of other
/// values along the way, as in `d = same ? diagonal : 1 + min(min(d, above), diagonal)`.
bool match_bounded_sum(Plan& plan, const Recipes& cycle);

}  // namespace lanewise::vplan
