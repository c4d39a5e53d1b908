#pragma once

#include <vector>

#include "opt/kernel.h"

namespace lanewise::opt {

/// Legal ways to reshape one loop, of which a cost model should pick one.
struct Proposal {
  analysis::LoopId loop;
  /// The loop whose cost they change: `loop` or its parent. It is small, and only its header's test ends it.
  analysis::LoopId nest;
  /// With the fewest copies first. A reshaping that does no harm comes alone; otherwise the first is `None`.
  ir::SmallVector<Reshaping> alternatives;
};

/// Looks at how each nest walks through memory, and proposes what may help the vectorizer:
///
///   whole rows, end to end                             collapse
///   a sum over many rows                               interchange, so that its lanes are added only once
///   a strict sum along each row                        unroll by 2, 4 or 8, for lanes that each take a row
///   an invariant branch, or a stride parameter         unswitch, or version for a stride of 1
///   a subscript that lags behind the counter           peel
///
/// There is at most one proposal on each path through a nest.
std::vector<Proposal> propose_reshapings(Kernel& kernel, int vector_bytes);

}  // namespace lanewise::opt
