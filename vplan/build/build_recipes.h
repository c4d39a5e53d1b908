#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Makes the first plan from the body: a recipe for each instruction, and a region for each guard and inner loop.
///
/// Leaves:  a `Scalar` recipe for each uniform or strided operation, and a `Widen` for each varying one.
///          Phis, accesses, calls and exits are placeholders. The plan has the loop's dependences.
/// Cost:    one walk of the body, and the dependence analysis.
Obstacle build_recipes(Candidate& candidate);

}  // namespace lanewise::vplan
