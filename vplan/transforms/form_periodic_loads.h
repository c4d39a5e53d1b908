#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Makes a load and a shuffle of each access whose index is made of the bits of a counter. In a step that starts at a
/// suitable multiple, each lane's index lies at a constant offset from the first's:
///
///     x[i / 2]            0 0 1 1 2 2 3 3
///     x[i % 4]            0 1 2 3 0 1 2 3
///     x[i / 32]           0 0 0 0 0 0 0 0
///     x[(i & ~1) + 1]     0 0 2 2 4 4 6 6
///
/// Leaves:  `Plan::patterns`, for which all steps must be whole. The skeleton sees to where they start.
Obstacle form_periodic_loads(Candidate& candidate);

/// The same for the gathers that are left, once neighbouring bytes are one word. So packed fields of a constant width
/// are unpacked by shuffles:
///
///     the 4 bytes from packed[11 * i >> 3]      0 1 2 4 5 6 8 9
Obstacle unpack_fields(Candidate& candidate);

}  // namespace lanewise::vplan
