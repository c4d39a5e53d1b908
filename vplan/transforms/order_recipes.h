#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Orders the loop so that each recipe can run for all lanes before the next starts.
///
/// Operands, memory dependences, checks and exits say what must come before what. A phi that is still unclassified
/// needs its next value, from the lane before. The strongly connected components of that graph are put in order, by
/// sinking recipes and whole regions:
///
///     last = phi(now)                  now  = x[i]
///     y[i] = last * 2          ->      last = phi(now)        no cycle, so it can be spliced from `now`
///     now  = x[i]                      y[i] = last * 2
///
/// Leaves:  each component of several recipes as neighbours, in `Candidate::dependence_cycles`.
/// Keeps:   the order of the source, wherever it will do.
/// Follows: Allen and Kennedy, TOPLAS 1987.
Obstacle order_recipes(Candidate& candidate);

}  // namespace lanewise::vplan
