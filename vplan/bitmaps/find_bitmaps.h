#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Rewrites the body's work on the words of a bitmap as loads and stores of single bits, which lie side by side:
///
///     (valid[i >> 3] >> (i & 7)) & 1 != 0              ->    load bool valid, i
///     bits[i / 8] |= u8(c) << (i % 8)                  ->    store bits, i, (load bool bits, i) | c
///
/// A bitmap that the loop writes is rewritten only if every access to it can be, and all are to the same bit. The
/// iterations then do not depend on each other.
///
/// Leaves:  run-time checks that put the bit of every iteration in bounds, so that loads need no mask.
Obstacle find_bitmaps(Candidate& candidate);

}  // namespace lanewise::vplan
