#pragma once

#include "analysis/analyses.h"

/// What a loop computes from a narrow counter, and could as well compute from the same counter in 64 bits. Quotients,
/// clamps and tests of the counter then look the same to later passes, whatever its type.
///
///   i64(k / 8)    =>    i / 8            k + 1 == m    =>    i + 1 == i64(m)
namespace lanewise::opt {

/// Moves `value` to the operand of an addition of a small constant, and gives that constant, or 0.
std::int64_t strip_offset(const ir::Function& function, ir::ValueId& value);

struct WideUses {
  /// Extensions to `I64`, comparisons, and a counter's low bits. Below them are the counter plus constants, invariants,
  /// selects, and operations that give the same in either width.
  ir::Values values;
  bool has_extension = false;
  analysis::Interval offsets{0, 0};  // With any of these added, the counter must not wrap.
};

WideUses find_wide_uses(const analysis::Analyses& analyses, ir::ValueId counter, std::int64_t step, bool is_signed);

}  // namespace lanewise::opt
