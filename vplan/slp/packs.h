#pragma once

#include <vector>

#include "analysis/analyses.h"
#include "vplan/target.h"

namespace lanewise::vplan {

/// Scalars that become the lanes of one vector.
struct Pack {
  enum class Kind : std::uint8_t {
    Operation,  // The same lane-wise operation in each lane.
    Phi,
    Load,      // Of neighbouring elements, done where the first of them was.
    Store,     // Likewise, where the last was.
    Permuted,  // The lanes of another pack, in another order.
    Gathered,  // Put together from the scalars. A poison lane costs nothing.
  };

  Kind kind;
  ir::Values lanes;
  ir::SmallVector<int> operands;  // Packs.
  ir::ValueId place = ir::ValueId::none;
};

/// Superword-level parallelism in an innermost loop: isomorphic statements, found bottom-up from neighbouring stores
/// and from phis that are updated alike (Larsen and Amarasinghe, PLDI 2000). Empty unless vectors would be quicker.
///
/// A phi's input from an unreachable block is poison, and fits any pack.
std::vector<Pack> find_packs(const analysis::Analyses& analyses, analysis::LoopId loop, const Target& target);

/// Checks that packing leaves any two accesses that may alias, one of them a write, in their order. Throws
/// `ir::VerifyError`.
void verify_access_order(const analysis::Analyses& analyses, analysis::LoopId loop, std::span<const Pack> packs);

}  // namespace lanewise::vplan
