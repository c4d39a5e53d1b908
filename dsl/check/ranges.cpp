#include "dsl/check/ranges.h"

#include <algorithm>
#include <optional>

namespace lanewise::dsl {
namespace {

using Integer = Range::Integer;

/// A shift or a power of 2 by more than this is unbounded.
constexpr Integer kMostBits = 101;

Range bounded(const Range& range) { return kUnbounded.contains(range) ? range : kUnbounded; }
Range point(Integer value) { return {value, value}; }
Range negated(const Range& a) { return {-a.high, -a.low}; }
Range sum(const Range& a, const Range& b) { return {a.low + b.low, a.high + b.high}; }
Range least(const Range& a, const Range& b) { return {std::min(a.low, b.low), std::min(a.high, b.high)}; }
Range greatest(const Range& a, const Range& b) { return {std::max(a.low, b.low), std::max(a.high, b.high)}; }
Range clamped(const Range& a, const Range& limits) { return least(greatest(a, point(limits.low)), point(limits.high)); }
Range magnitude(const Range& a) { return {std::max<Integer>({0, a.low, -a.high}), std::max(-a.low, a.high)}; }

Range product(const Range& a, const Range& b) {
  const Integer largest = magnitude(b).high;
  if (largest != 0 && magnitude(a).high > kUnbounded.high / largest) return kUnbounded;
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

Range power(const Range& base, Integer exponent) {
  const bool is_even = exponent % 2 == 0;
  const Range factor = is_even ? magnitude(base) : base;
  const Integer factors = std::min(exponent, is_even ? kMostBits + 1 : kMostBits);
  Range result = point(1);
  for (Integer count = 0; count < factors; ++count) result = product(result, factor);
  return result;
}

Integer divide(Integer a, Integer b, bool floors) {
  return a / b - (floors && a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

/// The extremes lie at the ends of the dividend, and at the ends of the divisor's two sides of zero.
Range quotient(const Range& a, const Range& b, bool floors) {
  std::optional<Range> result;
  for (const Integer divisor : {b.low, Integer{-1}, Integer{1}, b.high}) {
    if (divisor == 0 || !b.contains(point(divisor))) continue;
    const Range part = hull(point(divide(a.low, divisor, floors)), point(divide(a.high, divisor, floors)));
    result = hull(result.value_or(part), part);
  }
  return result.value_or(point(0));
}

Range remainder(const Range& a, const Range& b, bool floors) {
  if (b == point(0)) return b;
  if (a.is_point() && b.is_point()) return point(a.low - b.low * divide(a.low, b.low, floors));
  if (floors) return hull(point(0), {std::min<Integer>(b.low + 1, 0), std::max<Integer>(b.high - 1, 0)});
  const Integer largest = magnitude(b).high - 1;
  return clamped(hull(a, point(0)), {-largest, largest});
}

Range powers_of_two(const Range& count) {
  return {Integer{1} << std::min(count.low, kMostBits), Integer{1} << std::min(count.high, kMostBits)};
}

Range bitwise(Op op, const Range& a, const Range& b) {
  if (a.is_point() && b.is_point()) {
    if (op == Op::And) return point(a.low & b.low);
    return point(op == Op::Or ? a.low | b.low : a.low ^ b.low);
  }
  if (op == Op::And && a.low >= 0) return {0, b.low >= 0 ? std::min(a.high, b.high) : a.high};
  if (op == Op::And && b.low >= 0) return {0, b.high};
  const Range both = hull(a, b);
  Integer ones = 0;
  while (ones < both.high || ~ones > both.low) ones = 2 * ones + 1;
  if (both.low < 0) return {~ones, ones};
  return {op == Op::Or ? std::max(a.low, b.low) : 0, ones};
}

}  // namespace

Range range_of(Type type) {
  if (type == Type::Bool) return {0, 1};
  return is_integer(type) ? Range{static_cast<std::int64_t>(min_of(type)), max_of(type)} : kUnbounded;
}

Range point_of(Type type, Bits bits) {
  return point(is_signed(type) ? Integer{static_cast<std::int64_t>(bits)} : Integer{bits});
}

Range hull(const Range& a, const Range& b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

std::string to_string(Integer value) {
  if (value < 0) return "-" + to_string(-value);
  const auto digit = static_cast<char>('0' + value % 10);
  return (value < 10 ? std::string() : to_string(value / 10)) + digit;
}

Range unwrapped_result(Op op, Type type, std::span<const Range> operands) {
  const Range& a = operands.front();
  const Range& b = operands.back();
  switch (op) {
    case Op::Add: return bounded(sum(a, b));
    case Op::Subtract: return bounded(sum(a, negated(b)));
    case Op::Multiply: return product(a, b);
    case Op::Divide:
    case Op::DivFloor: return quotient(a, b, op == Op::DivFloor);
    case Op::Remainder:
    case Op::ModFloor: return remainder(a, b, op == Op::ModFloor);
    case Op::Negate: return negated(a);
    case Op::Power: return power(a, b.low);
    case Op::And:
    case Op::Or:
    case Op::Xor: return bounded(bitwise(op, a, b));
    case Op::Not: return bounded(sum(point(is_signed(type) ? -1 : range_of(type).high), negated(a)));
    case Op::ShiftLeft: return product(a, powers_of_two(b));
    case Op::ShiftRight: return quotient(a, powers_of_two(b), true);
    case Op::Min: return least(a, b);
    case Op::Max: return greatest(a, b);
    case Op::Clamp: return least(greatest(a, operands[1]), b);
    case Op::Abs: return magnitude(a);
    case Op::AbsDiff: return bounded(magnitude(sum(a, negated(b))));
    case Op::AddSat: return clamped(sum(a, b), range_of(type));
    case Op::SubSat: return clamped(sum(a, negated(b)), range_of(type));
    case Op::Avg: return quotient(sum(sum(a, b), point(1)), point(2), true);
    case Op::MulHi: {
      const Range full = product(a, b);
      return full == kUnbounded ? range_of(type) : quotient(full, powers_of_two(point(width_of(type))), true);
    }
    case Op::Popcount:
    case Op::Clz:
    case Op::Ctz: return {0, width_of(type)};
    default: return range_of(type);
  }
}

}  // namespace lanewise::dsl
