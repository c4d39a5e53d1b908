#pragma once

#include "analysis/analyses.h"

namespace lanewise::analysis {

/// The lowest `count` bits of an integer are those of `bits`: it is congruent to `bits` modulo 2^count.
struct LowBits {
  int count = 0;
  std::uint64_t bits = 0;  // 0 above `count`.

  int trailing_zeros() const;
  bool operator==(const LowBits&) const = default;
};

/// What is known of the low bits of `value` whenever `block` runs.
///
/// Facts start from constants and from the tests on the way to `block`. They pass through each operation whose low
/// bits depend only on its operands' low bits, which wrapping cannot disturb:
///
///   if n % 2 != 0 {      n          ...1
///     (3 * n + 1) / 2    3 * n      ...1
///   }                    3 * n + 1  ...0    so the division is exact
///
/// Cost: bounded, since it looks only at the nearest tests and a few levels of operands.
LowBits low_bits(const Analyses& analyses, ir::ValueId value, ir::BlockId block);

}  // namespace lanewise::analysis
