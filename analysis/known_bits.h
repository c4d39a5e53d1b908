#pragma once

#include <span>

#include "ir/function.h"

namespace lanewise::analysis {

/// What is known of each bit of an integer or a `Bool`. Operations carry that forward, bit by bit:
///
///     x             ????1???
///     x >> 3        000????1
///     x >> 3 & 1    00000001
struct KnownBits {
  std::uint64_t known = 0;
  std::uint64_t bits = 0;  // 0 where they are not known, and both are 0 above the type's width.

  static KnownBits of(ir::Type type, std::int64_t value) {
    return {ir::as_unsigned(type, -1), ir::as_unsigned(type, value)};
  }
  bool is_constant(ir::Type type) const { return known == ir::as_unsigned(type, -1); }
  bool operator==(const KnownBits&) const = default;
};

/// Of a lane-wise operation. `operand` is the type of its last operand.
KnownBits known_bits(ir::Op op, ir::Type type, ir::Type operand, std::span<const KnownBits> args);

}  // namespace lanewise::analysis
