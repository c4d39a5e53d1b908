#pragma once

#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Settles all that depends on a version's width and masking, as its list of overrides:
///
/// - An access that the target cannot mask runs lane by lane.
/// - A gather or a scatter is an instruction, or a scalar access for each lane, whichever costs less.
/// - Lanes are walked by a loop or by straight code, whichever costs less.
/// - Records of a power of two of fields are transposed, if they fit a vector.
/// - The main loop leaves cold code and failures to the epilogue, wherever it has stored nothing yet.
/// - With `uses_reciprocals`, each float division by an invariant multiplies instead.
///
/// Needs:   a plan whose recipes have widths.
/// Leaves:  only recipes whose operations the target supports.
void legalize(const Candidate& candidate, Version& version, bool uses_reciprocals);

/// Whether a recipe divides floats by one number that the loop does not change.
bool has_invariant_divisor(const Plan& plan, RecipeId id);

/// Whether a step of so many lanes goes round the partial sums of each `sum` a whole number of times.
bool covers_partial_sums(const Plan& plan, int lanes);

}  // namespace lanewise::vplan
