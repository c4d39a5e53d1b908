#pragma once

#include <memory>
#include <vector>

#include "vplan/cost/sequences.h"
#include "vplan/slp/folds.h"

/// Packs like statements of an innermost loop whose iterations stay in order.
///
/// A vector has a power of two of lanes, so a pack repeats its last lane to fill it: [x y z z]. The spare lanes then
/// hold no stray numbers, which might be slow, and its accesses touch only the elements that the scalars did.
namespace lanewise::vplan {

struct Packing {
  bool empty() const { return packs.empty(); }
  /// Whether a lane of an operation is taken from its vector. Otherwise that is not ready in time, and code that wants
  /// the scalar computes it too.
  bool is_extracted(ir::ValueId value) const;
  /// Where a pack of accesses is done. Loads take the place of the first, unless a check lies between them.
  ir::ValueId place_of(const Pack& pack) const;
  /// The pack that computes a value in place of its scalar, or null.
  const Pack* pack_of(ir::ValueId value) const;
  /// Likewise.
  const Fold* fold_at(ir::ValueId value) const;

  std::shared_ptr<const StraightCode> code;
  std::vector<Pack> packs;
  std::vector<Fold> folds;  // Each has a pack.
  std::vector<int> owners;  // By position: the index of `pack_of`, or -1.
  std::vector<int> ready;   // By pack: the position after which its vector can be computed.
  float cycles = 0;         // Of one iteration.
};

/// It has no packs unless vectors would be quicker. A phi's input from an unreachable block is poison, and fits any
/// pack.
Packing find_packs(const analysis::Analyses& analyses, analysis::LoopId loop, Prices& prices);

/// The lanes of a pack, less those that only fill its vector.
inline int distinct_lanes(const Pack& pack) {
  return static_cast<int>(std::ranges::find(pack.lanes, pack.lanes.back()) - pack.lanes.begin()) + 1;
}

/// Checks that packing leaves any two accesses that may alias, one of them a write, in their order. Throws
/// `ir::VerifyError`.
void verify_access_order(const Packing& packing);

}  // namespace lanewise::vplan
