// Constants are worked out here, integers in full. The rest, such as `len(x) - 1` or the floats that come with each
// call, is computed by the kernel in i64 and f64, and fails where Python would raise or would need more bits.
// A constant operation that Python would refuse is left to the kernel too, since `?:` or `where` may discard it.

#include "dsl/formula/python_operators.h"

#include <algorithm>
#include <cmath>

#include "dsl/formula/numpy_operators.h"
#include "dsl/formula/promotion.h"
#include "dsl/text.h"

namespace lanewise::dsl::formula {
namespace {

using enum TokenKind;

constexpr std::string_view kFloatPower = R"(
  let power = pow(a, b)
  if isfinite(a) & isfinite(b) {
    assert(a != 0 || b >= 0, "zero to a negative power")
    assert(!isnan(power), "a negative number to a fractional power is not real")
    assert(!isinf(power), "this power is too large for f64")
  }
  return power
)";

constexpr std::string_view kPythonIntegerPower = R"(
  assert(b >= 0, "an integer to a negative integer power is no integer; convert the base to a float")
  var power: i64 = 1
  var square = a
  var rest = b
  while rest != 0 {
    if rest & 1 != 0 {
      assert(mul_hi(power, square) == (power * square) >> 63, "this power does not fit i64")
      power *= square
    }
    rest >>= 1
    assert(rest == 0 || mul_hi(square, square) == (square * square) >> 63, "this power does not fit i64")
    square *= square
  }
  return power
)";

/// The body of a helper, for an operator that can overflow i64 or has a narrower domain than NumPy's.
std::string_view checked_integer_operation(TokenKind op) {
  switch (op) {
    case Plus: return R"(assert((a + b < a) == (b < 0), "this sum does not fit i64"); return a + b)";
    case Minus: return R"(assert((a - b > a) == (b < 0), "this difference does not fit i64"); return a - b)";
    case Star: return R"(assert(mul_hi(a, b) == (a * b) >> 63, "this product does not fit i64"); return a * b)";
    case StarStar: return kPythonIntegerPower;
    case ShiftRight: return R"(assert(b >= 0, "negative shift count"); return a >> min(b, 63))";
    case ShiftLeft:
      return R"(assert(b >= 0, "negative shift count")
                assert(a == 0 || (b < 64 && (a << b) >> b == a), "this shift does not fit i64")
                return a << b)";
    default: return {};
  }
}

bool is_comparison(TokenKind op) { return binary_rule(op).yields == Yields::Bool; }

bool holds(TokenKind comparison, std::partial_ordering order) {
  switch (comparison) {
    case Equal: return std::is_eq(order);
    case NotEqual: return std::is_neq(order);
    case Less: return std::is_lt(order);
    case LessEqual: return std::is_lteq(order);
    case Greater: return std::is_gt(order);
    default: return std::is_gteq(order);
  }
}

double to_double(const Value& constant) { return constant.real ? *constant.real : constant.integer->to_double(); }

std::optional<Value> fold_floats(Builder& build, TokenKind op, double a, double b) {
  switch (op) {
    case Plus: return build.real(a + b);
    case Minus: return build.real(a - b);
    case Star: return build.real(a * b);
    case Slash: return b != 0 ? std::optional(build.real(a / b)) : std::nullopt;
    case StarStar: {
      const double power = std::pow(a, b);
      return std::isfinite(power) ? std::optional(build.real(power)) : std::nullopt;
    }
    default: return std::nullopt;
  }
}

std::optional<Value> fold_integers(Builder& build, TokenKind op, const BigInteger& a, const BigInteger& b) {
  if (b.is_zero() && (op == Slash || op == SlashSlash || op == Percent)) return std::nullopt;
  if (b.is_negative() && (op == ShiftLeft || op == ShiftRight)) return std::nullopt;
  // Any longer shift has the same outcome.
  const auto count = static_cast<int>(std::min(b, BigInteger(BigInteger::kMaxBits)).low_bits());
  switch (op) {
    case Plus: return build.integer(a + b);
    case Minus: return build.integer(a - b);
    case Star: return build.integer(a * b);
    case Slash: return build.real(a.ratio(b));
    case SlashSlash: return build.integer(a.divide(b).first);
    case Percent: return build.integer(a.divide(b).second);
    case StarStar: return build.integer(a.power(b));
    case ShiftLeft: return build.integer(a << count);
    case ShiftRight: return build.integer(a >> count);
    case Ampersand: return build.integer(a & b);
    case Caret: return build.integer(a ^ b);
    default: return build.integer(a | b);
  }
}

/// Whether the nearest f64 is less than a weak value, equal to it or greater.
std::partial_ordering rounding_of(const Value& value) {
  if (value.integer == nullptr) return std::partial_ordering::equivalent;
  constexpr int kPrecision = 53;
  const int dropped = std::max(value.integer->bit_length() - kPrecision, 0);
  const BigInteger rounded(static_cast<std::int64_t>(std::ldexp(value.integer->to_double(), -dropped)));
  return (rounded << dropped) <=> *value.integer;
}

Value compare_like_python(Builder& build, TokenKind op, const Value& a, const Value& b) {
  if (a.integer != nullptr && b.integer != nullptr) return build.boolean(holds(op, *a.integer <=> *b.integer));
  if (common_type(a, b) != Type::F64) return weakened(numpy_binary(build, op, a, b, {}));

  // An integer compares exactly with a float: if it rounds to that float, the way that it was rounded decides.
  const std::partial_ordering if_tied = a.integer != nullptr ? 0 <=> rounding_of(a) : rounding_of(b);
  if (a.is_constant() && b.is_constant()) {
    const std::partial_ordering order = to_double(a) <=> to_double(b);
    return build.boolean(holds(op, std::is_eq(order) ? if_tied : order));
  }
  const Value left = build.convert(a, Type::F64);
  const Value right = build.convert(b, Type::F64);
  if (std::is_eq(if_tied)) return weakened(build.binary(op, left, right));
  const std::string body =
      concat("return a == b ? ", holds(op, if_tied) ? "true" : "false", " : a ", binary_rule(op).name, " b");
  return weakened(build.helper(body, Type::Bool, {left, right}));
}

Value on_floats(Builder& build, TokenKind op, const Value& a, const Value& b, const Guard& guard) {
  if (a.is_constant() && b.is_constant()) {
    if (const std::optional<Value> folded = fold_floats(build, op, to_double(a), to_double(b))) return *folded;
  }
  const Value left = build.convert(a, Type::F64);
  Value right = build.convert(b, Type::F64);
  if (op == StarStar) return build.helper(kFloatPower, Type::F64, {left, right});
  const bool divides = op == Slash || op == SlashSlash || op == Percent;
  if (divides && (!b.is_constant() || to_double(b) == 0)) {
    right = build.helper(R"(assert(a != 0 || !b, "division by zero"); return a)", Type::F64,
                         {right, guard.minds_zero(build, right)});
  }
  return numpy_binary(build, op, left, right, guard);
}

Value on_integers(Builder& build, TokenKind op, const Value& a, const Value& b, const Guard& guard) {
  const Value left = build.promote(a, Type::I64);
  const Value right = build.promote(b, Type::I64);
  if (const std::string_view body = checked_integer_operation(op); !body.empty()) {
    return build.helper(body, Type::I64, {left, right});
  }
  if (op != SlashSlash) return numpy_binary(build, op, left, b, guard);
  const Value dividend = build.helper(R"(assert(a != i64.min || b != -1, "this quotient does not fit i64"); return a)",
                                      Type::I64, {left, right});
  return numpy_binary(build, op, dividend, b, guard);
}

}  // namespace

Value python_unary(Builder& build, TokenKind op, const Value& a) {
  if (op == Plus) return a.type == Type::Bool ? python_binary(build, Plus, build.integer(BigInteger()), a, {}) : a;
  if (op == Tilde && a.type == Type::Bool) {
    build.refuse("`~` of a plain bool is -1 or -2 in Python, not its opposite", "write `!` for the opposite");
  }
  build.require(unary_rule(op).name, unary_rule(op).domain, a.type == Type::Bool ? Type::I64 : a.type);
  if (a.real) return build.real(-*a.real);
  if (a.integer != nullptr) return build.integer(op == Minus ? -*a.integer : ~*a.integer);
  if (op == Tilde || a.type == Type::F64) return weakened(build.unary(op, a));
  return python_binary(build, Minus, build.integer(BigInteger()), a, {});
}

Value python_binary(Builder& build, TokenKind op, const Value& a, const Value& b, const Guard& guard) {
  if (is_comparison(op)) return compare_like_python(build, op, a, b);
  const Type type = common_type(a, b);
  const bool gives_bool = type == Type::Bool && binary_rule(op).domain == Domain::Bitwise;
  const bool has_negative_exponent = op == StarStar && b.integer != nullptr && b.integer->is_negative();
  if (a.integer != nullptr && b.integer != nullptr && !has_negative_exponent) {
    if (const std::optional<Value> folded = fold_integers(build, op, *a.integer, *b.integer)) {
      return gives_bool ? build.boolean(!folded->integer->is_zero()) : *folded;
    }
  }
  if (gives_bool) return weakened(numpy_binary(build, op, a, b, guard));
  const bool gives_float = type == Type::F64 || op == Slash || has_negative_exponent;
  return weakened(gives_float ? on_floats(build, op, a, b, guard) : on_integers(build, op, a, b, guard));
}

}  // namespace lanewise::dsl::formula
