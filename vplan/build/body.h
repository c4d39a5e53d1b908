#pragma once

#include <vector>

#include "vplan/build/obstacle.h"
#include "vplan/plan/runtime_check.h"
#include "vplan/source_loop.h"

namespace lanewise::vplan {

/// A phi's `imm` names its variable. This marks instead the mask of the lanes that are still in a divergent inner loop.
/// That mask never holds an idle lane, so a masked step need not clear those from it.
inline constexpr std::int64_t kLiveLanes = -2;

/// One iteration of a loop, written for lanes that run side by side: scalar types, but each value stands for all lanes.
/// It is SSA, so that the builder folds its masks and the usual analyses apply. Recipes are made from it.
///
/// The function is an entry and one endless loop. Its branches are the same for all lanes: those of inner loops, and
/// guards that skip code which no lane needs. A load or store has a mask as its last operand, unless that is true. A
/// call always has one there, and a check has one after its condition. An access of a `Bool` is to one bit of
/// a bitmap, and its index counts bits.
struct Body {
  static constexpr analysis::LoopId kLoop{};

  struct Access {
    ir::ValueId source;
    bool is_speculable;  // In bounds in every iteration that the checks allow, whatever the mask and the exits.
    bool is_high_bit_first = false;  // For a bit: each byte of its bitmap counts from the top.
  };

  ir::Function function;
  std::vector<ir::ValueId> inputs;                // By `argument` slot: the source's invariant.
  ir::Values phis;                                // In the order of the source's, each kept alive by a `result`.
  std::vector<Access> accesses;                   // By the `imm` of the instruction.
  ir::SmallVector<analysis::LoopId> inner_loops;  // The source's, in the order of their headers.
  std::vector<analysis::KnownRange> ranges;
  RuntimeChecks checks;
  bool has_guards = false;
  /// Some `leave` is no exit of the source. It gives up on what the phis started as or have met, so scalar code must
  /// run all the rest.
  bool gives_up = false;
};

}  // namespace lanewise::vplan
