#pragma once

#include <span>
#include <string>

#include "dsl/operation.h"

/// Interval arithmetic on integers that never wrap.
namespace lanewise::dsl {

/// Both ends are included.
struct Range {
  __extension__ using Integer = __int128;

  Integer low = 0;
  Integer high = 0;

  bool operator==(const Range&) const = default;
  bool is_point() const { return low == high; }
  bool contains(const Range& other) const { return low <= other.low && other.high <= high; }
};

/// Stands for any range that is too wide to follow.
inline constexpr Range kUnbounded{-(Range::Integer{1} << 100), Range::Integer{1} << 100};

/// All values of an integer type or `bool`; unbounded for any other type.
Range range_of(Type type);
Range point_of(Type type, Bits bits);
Range hull(const Range& a, const Range& b);
std::string to_string(Range::Integer value);

/// What `op` on the integer `type` would give if no result wrapped. Shift counts must not be negative.
Range unwrapped_result(Op op, Type type, std::span<const Range> operands);

}  // namespace lanewise::dsl
