#pragma once

#include "vplan/build/block_masks.h"

namespace lanewise::vplan {

/// An inner loop while it is predicated: what must be remembered of each lane for the code after it.
struct InnerLoop {
  InnerLoop(const SourceLoop& source, analysis::LoopId id, ir::Builder& builder);

  /// Whether all the lanes still in the loop take the exit from `block` at once.
  bool leaves_together(ir::BlockId block) const { return !is_divergent || !shapes.is_divergent_exit(block, id); }
  /// The `latest` values, and then the conditions of the `exits`.
  ir::Values outcome() const;

  const analysis::Shapes& shapes;
  analysis::LoopId id;
  bool is_divergent;  // Lanes leave it at different times.
  ir::Join done;
  ir::Values escaping;           // The source's values that are used after it.
  ir::Values latest;             // For each, its last value in each lane.
  std::vector<Edge> exits;       // `condition` holds the lanes that left that way, where that must be remembered.
  std::size_t implied_exit = 0;  // Taken by the lanes that take no other, so it needs no mask.
  /// The block after whose test the loop ends if no lane is left. If it is none, the latch tests.
  ir::BlockId liveness_test = ir::BlockId::none;
};

}  // namespace lanewise::vplan
