#pragma once

#include "analysis/graph/dominators.h"
#include "analysis/graph/loops.h"
#include "analysis/ranges.h"
#include "analysis/scalar_evolution.h"
#include "analysis/trip_counts.h"

namespace lanewise::analysis {

/// The facts that nearly every pass wants. The function must outlive them and keep its graph.
struct Analyses {
  explicit Analyses(const ir::Function& function, std::span<const KnownRange> known = {})
      : function(function),
        dominators(function),
        loops(function),
        evolution(function, loops),
        ranges(function, evolution, known),
        trip_counts(function, loops, evolution, ranges) {}
  Analyses(const Analyses&) = delete;
  Analyses& operator=(const Analyses&) = delete;

  /// Whether `block` lies directly in `loop`, and runs in each iteration that goes round.
  bool always_runs(ir::BlockId block, LoopId loop) const {
    return loops.innermost(block) == loop && dominators.dominates(block, loops[loop].latch);
  }
  /// The child of `loop` (which may be none, for the whole function) that holds `block`, or none.
  LoopId child_holding(ir::BlockId block, LoopId loop) const {
    LoopId child = loops.innermost(block);
    if (child == loop) return LoopId::none;
    while (child != LoopId::none && loops[child].parent != loop) child = loops[child].parent;
    return child;
  }

  const ir::Function& function;
  Dominators dominators;
  Loops loops;
  ScalarEvolution evolution;
  Ranges ranges;
  TripCounts trip_counts;
};

}  // namespace lanewise::analysis
