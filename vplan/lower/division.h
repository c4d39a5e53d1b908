#pragma once

#include "analysis/ranges.h"
#include "ir/builder.h"
#include "vplan/lower/rules.h"

namespace lanewise::vplan {

/// Up to this magnitude, 64-bit lanes divide several times as quickly.
inline constexpr std::int64_t kSmallDividend = std::int64_t{1} << 50;

struct DivisionFacts {
  /// Of each lane, read as a signed integer of its type.
  analysis::Interval dividend;
  analysis::Interval divisor;
  /// The divisor as one scalar, if all lanes share it and it is the same throughout the innermost open loop.
  ir::ValueId invariant_divisor = ir::ValueId::none;
};

/// Emits `sdiv`, `udiv`, `srem` or `urem`, on scalars or vectors, as operations that every target has. It keeps their
/// meaning for every divisor, zero included, and adds no blocks.
ir::ValueId lower_division(ir::Builder& builder, ir::Op op, ir::ValueId dividend, ir::ValueId divisor,
                           const DivisionFacts& facts, const LoweringRules& rules);

}  // namespace lanewise::vplan
