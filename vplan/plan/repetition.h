#pragma once

#include "vplan/plan/plan.h"

/// When the skeleton may move the position without running a step: back, or forward to an exit.
namespace lanewise::vplan {

/// Whether running some iterations a second time changes nothing. The loop then needs no masks and no scalar code for
/// its tail, since the last step can overlap the one before:
///
///     10 iterations, VF 4      [0 1 2 3] [4 5 6 7]
///                                            [6 7 8 9]
///
/// It reads nothing that it writes, and carries only inductions, which can be wound back, and reductions such as `max`.
bool may_repeat_iterations(const Plan& plan);

/// The one `TestExits` of a loop that only searches, or none. The lanes before the first that leaves have done all
/// their work once the test has run, so the position can go straight to that lane.
RecipeId test_of_search(const Plan& plan);

}  // namespace lanewise::vplan
