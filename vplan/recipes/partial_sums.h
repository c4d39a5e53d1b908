#pragma once

#include "vplan/execute/step.h"

namespace lanewise::vplan {

/// Moves the partial sums of one `AddPartial` recipe between its scratch array and registers.
///
/// `skew` is how many iterations have run, where a head may have made that no whole number of steps, and otherwise
/// none. The registers are then rotated, so that each element still meets its own partial sum.
ir::Values load_partial_sums(Step& step, RecipeId id, ir::ValueId skew);
void store_partial_sums(Step& step, RecipeId id, std::span<const ir::ValueId> partials, ir::ValueId skew);

/// How many partial sums an `AddPartial` recipe has.
inline int partial_sums_of(const Recipe& recipe) { return ir::kPartialSumBytes / recipe.element.bytes(); }

}  // namespace lanewise::vplan
