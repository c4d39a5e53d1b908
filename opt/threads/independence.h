#pragma once

#include <vector>

#include "analysis/analyses.h"

namespace lanewise::opt::threads {

/// A value that iterations only fold their own terms into, so that chunks can fold theirs apart.
struct Reduction {
  ir::ValueId phi;
  ir::Type type;
  ir::Op op;  // Joins the result so far, on the left, with the next chunk's.
};

/// A value that grows by the same amount in each iteration.
struct Counter {
  ir::ValueId phi;
  ir::ValueId step;
};

/// A counted loop whose iterations may run in any order, and at once.
struct IndependentLoop {
  analysis::LoopId id;
  analysis::Guard guard;
  ir::BlockId exit;
  std::vector<Counter> counters;  // The guard's too.
  std::vector<Reduction> reductions;
  /// A strict float sum takes one term from each iteration, so each must be a chunk of its own.
  bool is_ordered = false;
};

/// The outermost such loops, in order.
std::vector<IndependentLoop> find_independent_loops(const analysis::Analyses& analyses);

}  // namespace lanewise::opt::threads
