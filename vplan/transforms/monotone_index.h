#pragma once

#include "vplan/transforms/derive.h"

namespace lanewise::vplan {

/// Uniform conditions that together show `index` to be below `extent`, as unsigned, in every active lane. None unless
/// the index is strided, or comes from a strided value by operations that keep the lanes in order. Then only the first
/// and the last lane need a look:
///
///     (i * width >> 3) + 1      0 <= width < 2^48,   0 <= first <= last,   (last >> 3) + 1 < extent
Recipes test_monotone_index(Plan& plan, Deriver& derive, RecipeId index, RecipeId extent);

}  // namespace lanewise::vplan
