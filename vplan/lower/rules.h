#pragma once

#include "vplan/target.h"

namespace lanewise::vplan {

/// Where lowering knows two sequences for one operation, which the target prefers. They are chosen before any plan is
/// priced, so that lowering needs no target.
struct LoweringRules {
  int vector_bytes = 0;
  bool vectorizes = false;
  /// The lane widths, as a sum of their bits, at which the high half of a product is as cheap as the low half.
  int cheap_high_products = 0;
  /// Whether 64-bit integer lanes convert to floats as cheaply as floats multiply.
  bool has_cheap_wide_conversions = false;

  /// The integer lanes that stand in for a mask while it is shuffled.
  ir::Type lanes_for_mask(ir::Type mask) const;
};

LoweringRules choose_lowering_rules(const Target& target);

}  // namespace lanewise::vplan
