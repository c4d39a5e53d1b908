#pragma once

#include "vplan/pipeline.h"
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
  std::optional<int> chunks_slot;   // As in `Options`.
  bool uses_reciprocals = false;    // For each division that `has_steady_divisor`, in whole steps.
  float cycles = 0;                 // For the whole loop, at the trip count assumed.
  float fewest_cycles = 0;          // However short it is.
  int fewest_iterations = 1;        // Scalar code is quicker for fewer.
};

/// Prices the recipes at each number of lanes and copies, and gives the cheapest; one lane if none is possible.
/// `inner_trips` replaces the trip counts that would be assumed for inner loops.
Schedule choose_schedule(const Recipes& recipes, const SourceLoop& source, const Target& target, const Options& options,
                         std::optional<float> inner_trips = std::nullopt);

}  // namespace lanewise::vplan
