#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Computes varying integers in the narrowest lanes that hold their range, or the bits of them that are used, so that
/// more of them share a register.
///
///     u8((i32(a) + i32(b)) & 63)      the sum is wanted modulo 64, so it is added in bytes
///
/// Needs:   a body. Leaves a new one, unless nothing could narrow.
/// Follows: Stephenson, Babb and Amarasinghe, PLDI 2000.
Obstacle narrow(Candidate& candidate);

}  // namespace lanewise::vplan
