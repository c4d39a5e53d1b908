#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Does not take a record apart to put a word together from its bytes, nor the reverse. File formats and sample formats
/// are full of both:
///
///     u32(p[3 * i]) << 16 | u32(p[3 * i + 1]) << 8 | u32(p[3 * i + 2])      a load and a shuffle
///     p[2 * i] = u8(w >> 8);  p[2 * i + 1] = u8(w)                          a shuffle and a store
///
/// Needs:   interleave groups.
Obstacle pack_words(Candidate& candidate);

}  // namespace lanewise::vplan
