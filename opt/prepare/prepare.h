#pragma once

#include <vector>

#include "ir/function.h"

namespace lanewise::opt {

struct Prepared {
  ir::Function function;
  /// The trip count of each source loop that was unrolled in full, and otherwise -1.
  std::vector<int> unrolled;
};

/// Makes the frontend's loops as simple as scalar code can be.
///
/// Leaves:  no check that can be proved, no short constant loop, no load that repeats an access or is invariant, and
///          in phis the elements that a loop keeps updating or reads back a few iterations later.
/// Cost:    one copy of the function, and one more after unrolling.
Prepared prepare(ir::Function ssa, bool verify);

}  // namespace lanewise::opt
