#pragma once

#include <cstdint>

namespace lanewise::vplan {

/// A selection's lanes count positions up to this in 32 bits, and start as far below zero.
inline constexpr std::int64_t kFarthestPosition = 1 << 30;

}  // namespace lanewise::vplan
