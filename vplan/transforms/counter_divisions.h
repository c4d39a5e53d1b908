#pragma once

#include "vplan/candidate.h"
#include "vplan/transforms/derive.h"

/// Divisions of a 64-bit counter by a uniform number. Scalar code divides the first lane, and what is left
/// for the vectors is small:
///
///     (i + lane) / k   =   i / k + (i % k + lane) / k          (i + lane) % k   =   (i % k + lane) % k
namespace lanewise::vplan {

bool is_division_of_counter(const Plan& plan, const Recipe& recipe);

/// Rewrites those that hot code still reads. Their checks have looked at the first and the last lane instead.
Obstacle shrink_counter_divisions(Candidate& candidate);

/// Whether a subscript is such a quotient or remainder, or a sum or a product with one.
bool divides_counter(const Plan& plan, RecipeId subscript);

/// A subscript that is below 2^31, in lanes of another width. It may add a run-time check that a divisor is small.
RecipeId narrowed_subscript(Plan& plan, Deriver& derive, RecipeId subscript, ir::Type lanes);

}  // namespace lanewise::vplan
