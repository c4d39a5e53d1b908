#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Makes the neighbouring 8-bit and 16-bit gathers of a bundle one gather of words. What extends them, or puts them
/// together again, then takes its bits from the word:
///
///     u32(p[b]) | u32(p[b + 1]) << 8 | u32(p[b + 2]) << 16      ->      word & 0xFFFFFF
///     f32(p[b + 3])                                             ->      f32(word >> 24)
///     rgba[i, 0..4] = p[b..b + 4]                               ->      one store of the words
Obstacle merge_narrow_gathers(Candidate& candidate);

}  // namespace lanewise::vplan
