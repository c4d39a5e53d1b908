#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Where masked stores are dear, has the other lanes store what they have just loaded. Only the kernel sees its scratch
/// arrays, so it may write elements there that the program would not.
///
///     old = load best[c]                             old = load best[c]
///     store best[c], new under new > old      =>     store best[c], new > old ? new : old
///
/// Needs:   a body, and consecutive elements, so that no two lanes have the same one.
Obstacle unmask_scratch_stores(Candidate& candidate);

}  // namespace lanewise::vplan
