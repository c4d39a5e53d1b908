#pragma once

#include "vplan/recipes/behavior.h"

namespace lanewise::vplan {

/// The `imm` of a `BitLoad` or a `BitStore` whose bytes count their bits from the top.
inline constexpr std::int64_t kHighBitFirst = 1;
/// The `imm` of a `MaskFromWord` for a target whose masks are vectors.
inline constexpr std::int64_t kTestsInVectors = 1;

/// A word with a bit set for each active lane.
ir::ValueId active_bits(Step& step);

}  // namespace lanewise::vplan
