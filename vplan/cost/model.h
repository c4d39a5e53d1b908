#pragma once

#include "vplan/candidate.h"
#include "vplan/cost/pressure.h"

/// The cost model for vector code. Each recipe writes its own `Bill`, and this adds them up.
///
/// One round of a loop takes the longer of two times, and a little of the shorter:
///
///     busy      what its busiest unit needs, with branches, stalls, spills, and the share of its longest path that the
///               scheduler cannot hide
///     carried   the longest way from one round's state to the next's, through registers or through memory
///
/// An inner loop adds its own rounds, times the trips expected, and a guard's work counts by how often it should run.
namespace lanewise::vplan {

/// The share of a loop's rounds in which a block is assumed to run. The scalar model assumes the same.
inline constexpr float kColdShare = 0.01F;
inline constexpr float kConditionalShare = 0.6F;

/// Prices one step of a legal version, and fills in its figures; under `verify`, also what it `priced`.
void price_step(const Candidate& candidate, Version& version, const Pressure& pressure);

/// Getting into the vector code and out of it: the run-time checks, the invariants, and the carried values.
float price_setup(const Candidate& candidate, const Version& widest);

/// For printing: the cycles that one recipe would take in a step, if nothing else ran.
float price_recipe(const Candidate& candidate, const Version& version, RecipeId id);

}  // namespace lanewise::vplan
