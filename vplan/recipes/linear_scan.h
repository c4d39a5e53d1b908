#pragma once

#include "vplan/plan/recipe.h"

namespace lanewise::vplan {

/// The most values that one linear scan carries. Its work grows with their square.
inline constexpr int kHighestOrder = 3;
/// A `LinearScan`'s `imm` holds the number of the phi that each of its values starts from, in so many bits.
inline constexpr int kBitsPerPhi = 20;

}  // namespace lanewise::vplan
