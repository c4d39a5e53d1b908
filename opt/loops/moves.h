#pragma once

#include "opt/copier.h"

namespace lanewise::opt {

/// A *position* is an integer that is a sum of a loop's inductions and of invariants. This is how much it grows in
/// each iteration; nothing for any other value.
std::optional<std::int64_t> position_stride(const analysis::Analyses& analyses, LoopId loop, ValueId value);

/// The greatest number that divides the strides of all the loop's subscripts that are positions; 0 if none moves.
std::int64_t common_stride(const analysis::Analyses& analyses, LoopId loop);

/// Compares the values of a body that may consist of several copies of one part. Each copy is *moved* on from the one
/// before by that fraction of an iteration:
///
///   for i in 0..n step 4, with 2 copies:    x[i + 3] * k    is    x[i + 1] * k    moved by one copy
class MoveMatcher {
 public:
  MoveMatcher(const analysis::Analyses& analyses, LoopId loop, int copies)
      : analyses_(analyses), function_(analyses.function), loop_(loop), copies_(copies) {}
  virtual ~MoveMatcher() = default;

 protected:
  /// Whether `b` is what `a` would be, so many copies later. After too many comparisons, nothing is.
  bool is_moved(ValueId a, ValueId b, int copy);
  bool are_moved(std::span<const ValueId> a, std::span<const ValueId> b, int copy);
  /// Whether the two are one operation on operands that are moved.
  bool is_same_operation(ValueId a, ValueId b, int copy);
  /// For an `a` that is a select, or is neither pure nor a position.
  virtual bool is_moved_specially(ValueId a, ValueId b, int copy) = 0;

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  LoopId loop_;
  int copies_;

 private:
  int budget_ = 4000;
};

}  // namespace lanewise::opt
