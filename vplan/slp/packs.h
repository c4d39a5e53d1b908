#pragma once

#include <vector>

#include "analysis/analyses.h"
#include "vplan/slp/tree.h"
#include "vplan/target.h"

namespace lanewise::vplan {

/// Packs like statements of an innermost loop whose iterations stay in order. The seeds are neighbouring stores, and
/// phis that are updated alike. Empty unless vectors would be quicker.
///
/// A phi's input from an unreachable block is poison, and fits any pack.
std::vector<Pack> find_packs(const analysis::Analyses& analyses, analysis::LoopId loop, const Target& target);

/// Where a pack of accesses is done: loads where the first of them was, and stores where the last was.
inline ir::ValueId place_of(const Pack& pack) {
  return pack.kind == Pack::Kind::Load ? std::ranges::min(pack.lanes) : std::ranges::max(pack.lanes);
}

/// Checks that packing leaves any two accesses that may alias, one of them a write, in their order. Throws
/// `ir::VerifyError`.
void verify_access_order(const analysis::Analyses& analyses, analysis::LoopId loop, std::span<const Pack> packs);

}  // namespace lanewise::vplan
