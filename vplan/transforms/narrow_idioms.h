#pragma once

#include "vplan/transforms/narrow_values.h"

namespace lanewise::vplan {

/// Expressions that need wide lanes on the way, but that one operation computes in narrow ones. They are matched while
/// narrowing copies the body, since they need their operands' narrow copies. Each gives none if it does not match.
class NarrowIdioms : public NarrowValues {
 public:
  using NarrowValues::NarrowValues;

  /// The low bits of a value's copy, by an idiom if one gives just those.
  ir::ValueId low_bits(ir::ValueId value, int bits) const;

  /// These three give narrow values. The low half of (a * b + 0x4000) >> 15:
  ir::ValueId rounded_product(ir::ValueId value) const;
  /// (a * b) >> count, from 16 on, of 16-bit numbers.
  ir::ValueId high_product(ir::ValueId product, int count) const;
  /// Half of a + b + 1.
  ir::ValueId average(ir::ValueId sum) const;

  /// These give the copy of `value`. An `abs`, of a difference above all:
  ir::ValueId magnitude(ir::ValueId value) const;
  /// max(a, b) - min(a, b).
  ir::ValueId distance(ir::ValueId difference) const;
  /// The low or the high half of the 64-bit product of two `u32`.
  ir::ValueId half_of_product(ir::ValueId narrowing) const;
  /// A test of `a - b` against 0, or of `a + 9` against a constant, as one of the narrower `a`.
  ir::ValueId comparison_of_terms(ir::ValueId test) const;
  /// A clamp to exactly the range of 8- or 16-bit lanes.
  ir::ValueId saturation(ir::ValueId value) const;

 private:
  ir::ValueId distance_between(ir::ValueId a, ir::ValueId b, ir::Type type) const;
  bool is_short_product(ir::ValueId value, bool is_signed) const;
  bool is_product_of_words(ir::ValueId value) const;
  ir::ValueId saturating_sum(ir::ValueId sum, analysis::Interval lanes, int bits) const;
};

}  // namespace lanewise::vplan
