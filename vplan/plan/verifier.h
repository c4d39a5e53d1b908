#pragma once

#include "vplan/plan/plan.h"

namespace lanewise::vplan {

/// Checks what a plan of its `form` must meet, and throws `ir::VerifyError` if it does not:
///
/// - Each region's chain leads from its entry to its exit and no further, and all links agree in both directions.
/// - Guards and replicate regions start with their control recipe, and a merge has a value for each way to it.
/// - An operand is computed before it is read, on every path, and has the shape that its user's kind wants.
/// - The order of the accesses meets every dependence.
/// - A skeleton's steps are no longer than the dependences allow, and its overrides name recipes of the plan.
void verify(const Plan& plan);

}  // namespace lanewise::vplan
