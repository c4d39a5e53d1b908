#pragma once

#include "vplan/cost/bill.h"
#include "vplan/execute/emitter.h"

namespace lanewise::vplan {

/// A vector of elements at constant offsets, which lie within twice its lanes. It is made of one load, or of two that
/// overlap, and a shuffle, so it reads nothing below the least of them or above the greatest:
///
///     offsets 0 1 1 2 2 3 3 4      [0 1 2 3] [1 2 3 4]  ->  [0 1 1 2 2 3 3 4]
class NearbyElements {
 public:
  static constexpr int kZero = INT32_MAX;  // In place of an offset, for a lane that is cleared.

  NearbyElements(ir::Type element, std::span<const int> offsets);

  /// Gives its latency.
  float price(Bill& bill) const;
  /// The offsets count from the element `first` at `base`, or from `base` itself if that is none.
  ir::ValueId load(Emitter& out, ir::ArrayId array, ir::ValueId base, ir::ValueId first = ir::ValueId::none) const;

 private:
  bool needs_shuffle() const;

  ir::Type type_;
  ir::Type loaded_;
  int lowest_;
  int second_;  // Where the second load starts; `lowest_` if there is none.
  ir::SmallVector<std::uint8_t, 64> pattern_;
};

}  // namespace lanewise::vplan
