#pragma once

#include "vplan/planner.h"
#include "vplan/recipes/recipes.h"

namespace lanewise::vplan {

/// The numbers that complete a loop's recipes.
struct Schedule {
  /// How the iterations that do not fill a step are run.
  enum class Tail : std::uint8_t {
    SingleVectors,
    WholeStep,  // One masked step, since an inner loop takes as long for one vector as for all.
    EveryStep,  // The same, and it serves for the others too, so that there is one copy of a costly body.
  };

  int lanes = 1;
  int unroll = 1;
  Tail tail = Tail::SingleVectors;
  ValueId aligned = ValueId::none;  // The access that a first, short step brings to a register's boundary.
  bool streams = false;             // That access is a store, and bypasses the cache when the array is larger.
  float cycles = 0;                 // For the whole loop, at the trip count assumed.
};

/// The trip count to assume for a loop.
float expected_trips(const analysis::Analyses& analyses, analysis::LoopId loop);

/// The cycles of one scalar iteration, without those of its inner loops.
float scalar_cycles(const analysis::Analyses& analyses, analysis::LoopId loop, const Target& target);

/// Prices the recipes at each number of lanes and copies, and gives the cheapest; one lane if none is possible.
Schedule choose_schedule(const Recipes& recipes, const SourceLoop& source, const Target& target,
                         const Options& options);

}  // namespace lanewise::vplan
