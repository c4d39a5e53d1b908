#pragma once

#include "vplan/widen/lanes.h"

namespace lanewise::vplan {

/// Moves the partial sums of a loop's reproducible `sum`s between their scratch arrays and registers.
///
/// `skew` is how many iterations have run, where that may not be a whole number of steps, and otherwise none. The
/// registers are then rotated, so that each element still meets its own partial sum.
class PartialSums {
 public:
  PartialSums(const Widening& widening, Lanes& lanes);

  /// Those of each `add_partial` in turn.
  ir::Values load(ValueId skew);
  void store(std::span<const ValueId> partials, ValueId skew);
  /// How many more iterations may share a step, before some sum wraps round to its first partial.
  ValueId room(ValueId skew);

 private:
  struct Sum {
    ir::ArrayId array;
    ValueId base;
    ir::Type type;

    int vectors() const { return ir::kPartialSumBytes / type.bytes(); }
    int count() const { return ir::kPartialSumBytes / type.lane_bytes(); }
  };

  ValueId slot(const Sum& sum, int vector, ValueId skew);

  ir::Builder& builder_;
  Lowering& lowering_;
  Lanes& lanes_;
  ir::SmallVector<Sum> sums_;
};

}  // namespace lanewise::vplan
