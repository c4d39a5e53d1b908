// An operator converts its operands to one type, and then mostly is the kernel's operator of the same name.

#include "dsl/formula/numpy_operators.h"

#include "dsl/formula/promotion.h"
#include "dsl/text.h"

namespace lanewise::dsl::formula {
namespace {

using enum TokenKind;

constexpr std::string_view kIntegerPower = R"(
  assert(b >= 0, "an integer to a negative integer power is no integer; convert the base to a float")
  var power = where(b & 1 != 0, a, 1)
  var square = a
  var rest = b >> 1
  while rest != 0 {
    square *= square
    power *= where(rest & 1 != 0, square, 1)
    rest >>= 1
  }
  return power
)";

/// NumPy takes these shortcuts for a scalar exponent. They are exact, and `sqrt` differs from `pow` at -0 and -inf.
constexpr std::string_view kPowerOfScalar = R"(
  if b == 2 { return a * a }
  if b == 0.5 { return sqrt(a) }
  if b == -1 { return 1 / a }
  return pow(a, b)
)";

/// A kernel multiplies up to this exponent of a float.
constexpr double kLongestProduct = 8;

/// The operator that gives the same with its operands swapped.
TokenKind mirrored(TokenKind op) {
  switch (op) {
    case Less: return Greater;
    case LessEqual: return GreaterEqual;
    case Greater: return Less;
    case GreaterEqual: return LessEqual;
    default: return op;
  }
}

bool holds_if_less(TokenKind op) { return op == Less || op == LessEqual || op == NotEqual; }

/// `b` lies outside the range of `a`'s type. The answer is known, but still needs the shape and the failures of `a`.
Value compare_out_of_range(Builder& build, TokenKind op, const Value& a, const BigInteger& b) {
  const bool holds = holds_if_less(b.is_negative() ? mirrored(op) : op);
  return build.helper(holds ? "return true" : "return false", Type::Bool, {a});
}

Value compare_signed_with_u64(Builder& build, TokenKind op, const Value& a, const Value& b) {
  const std::string_view sign = holds_if_less(op) ? "(a < 0) |" : "(a >= 0) &";
  return build.helper(concat("return ", sign, " (u64(a) ", binary_rule(op).name, " b)"), Type::Bool,
                      {build.convert(a, Type::I64), b});
}

/// Integers compare exactly, whatever their types.
Value compare(Builder& build, TokenKind op, const Value& a, const Value& b) {
  const bool swaps =
      a.is_constant() ? !b.is_constant() : a.type == Type::U64 && b.type != Type::U64 && !b.is_constant();
  if (swaps) return compare(build, mirrored(op), b, a);

  Type type = common_type(a, b);
  if (b.integer != nullptr && is_integer(type)) {
    if (!b.integer->fits(type)) return compare_out_of_range(build, op, a, *b.integer);
  } else if (is_signed(a.type) && b.type == Type::U64) {
    return compare_signed_with_u64(build, op, a, b);
  } else if (is_integer(a.type) && is_integer(b.type) && (a.is_weak || b.is_weak)) {
    type = Type::I64;
  }
  if (type == Type::Bool && op != Equal && op != NotEqual) type = Type::U8;
  return build.binary(op, build.convert(a, type), build.convert(b, type));
}

/// A count that is negative, or not below the width, shifts every bit out.
Value shift(Builder& build, TokenKind op, const Value& a, const Value& b, Type type) {
  const Value value = build.promote(a, type);
  const Value count = build.promote(b, type);
  const int width = width_of(type);
  if (b.integer != nullptr && b.integer->low_bits() < static_cast<Bits>(width)) return build.binary(op, value, count);
  const std::string unsigned_count = concat("u", width, "(b)");
  if (op == ShiftRight && is_signed(type)) {
    return build.helper(concat("return a >> min(", unsigned_count, ", ", width - 1, ")"), type, {value, count});
  }
  return build.helper(concat("return where(", unsigned_count, " < ", width, ", a ", binary_rule(op).name, " b, 0)"),
                      type, {value, count});
}

Value integer_power(Builder& build, const Value& a, const Value& b, Type type) {
  const Value base = build.promote(a, type);
  if (b.integer != nullptr && b.integer->is_negative()) {
    build.refuse("an integer to a negative integer power is no integer", "convert the base to a float: `f64(x)`");
  }
  const Value exponent = build.promote(b, type);
  if (b.integer != nullptr && b.integer->fits(Type::I64)) return build.binary(StarStar, base, exponent);
  return build.helper(kIntegerPower, type, {base, exponent});
}

Value float_power(Builder& build, const Value& a, const Value& b, Type type) {
  const Value base = build.convert(a, type);
  const Value exponent = build.convert(b, type);
  if (!b.is_constant()) {
    if (a.rank != 0 && b.rank == 0) return build.helper(kPowerOfScalar, type, {base, exponent});
    return build.call("pow", type, {base, exponent});
  }
  const double known = b.real ? *b.real : b.integer->to_double();
  if (known == 0.5 && a.rank != 0) return build.call("sqrt", type, {base});
  if (known == -1) return build.binary(Slash, build.convert(build.real(1), type), base);
  const bool is_product = known >= 1 && (b.real ? known == 1 || known == 2 : known <= kLongestProduct);
  if (is_product) return build.binary(StarStar, base, build.convert(b, Type::I64));
  return build.call("pow", type, {base, exponent});
}

Value matrix_product(Builder& build, const Value& a, const Value& b) {
  if (a.rank == 0 || b.rank == 0) build.refuse("a matrix product needs two arrays", "`*` scales by a scalar");
  // A kernel multiplies no narrow integers, whose products have the same low bits in a wider type.
  const Type type = common_type(a, b);
  Type wide = type == Type::Bool ? Type::I64 : type;
  if (size_of(wide) <= 2) wide = Type::I32;
  Value product = build.binary(At, build.convert(a, wide), build.convert(b, wide));
  if (std::min(a.rank, b.rank) == 1) --product.rank;
  return build.convert(product, type);
}

/// On `bool`, a sum is "or" and a product is "and".
TokenKind logical_meaning(const Builder& build, TokenKind op) {
  if (op == Minus) build.refuse("`-` does not work on two bools", "write `a ^ b`, or convert one: `i8(a) - b`");
  if (op == Plus) return Bar;
  return op == Star ? Ampersand : op;
}

}  // namespace

Value divide_integers(Builder& build, std::string_view function, const Value& a, const Value& b, Type type,
                      const Guard& guard) {
  const Value dividend = build.promote(a, type);
  const Value divisor = build.promote(b, type);
  const bool is_never_zero = b.integer != nullptr && !b.integer->is_zero();
  if (is_never_zero || guard.keeps_everything()) return build.call(function, type, {dividend, divisor});
  // A discarded division by zero gives 0, as in NumPy: the value may still be used as an index.
  const std::string body =
      concat("let is_idle = (b == 0) & !c; return ", function, "(where(is_idle, 0, a), where(is_idle, 1, b))");
  return build.helper(body, type, {dividend, divisor, guard.minds_zero(build, divisor)});
}

Value numpy_unary(Builder& build, TokenKind op, const Value& a) {
  if (a.type == Type::Bool) {
    if (op == Minus) build.refuse("`-` does not work on bool", "write `~a`, or convert: `-i8(a)`");
    if (op == Plus) build.refuse("a prefix `+` does not work on bool", "leave it out, or convert: `i8(a)`");
  }
  if (op == Plus) return a;
  build.require(unary_rule(op).name, unary_rule(op).domain, a.type);
  return build.unary(op, a);
}

Value numpy_binary(Builder& build, TokenKind op, const Value& a, const Value& b, const Guard& guard) {
  if (op == At) return matrix_product(build, a, b);
  const Rule& rule = binary_rule(op);
  if (rule.yields == Yields::Bool) return compare(build, op, a, b);

  Type type = common_type(a, b);
  if (op == Slash && !is_float(type)) type = Type::F64;
  if (type == Type::Bool) {
    op = logical_meaning(build, op);
    if (binary_rule(op).domain != Domain::Bitwise) type = Type::I8;
  }
  build.require(rule.name, binary_rule(op).domain, type);

  if (op == ShiftLeft || op == ShiftRight) return shift(build, op, a, b, type);
  if (op == StarStar) return is_float(type) ? float_power(build, a, b, type) : integer_power(build, a, b, type);
  if ((op == SlashSlash || op == Percent) && is_integer(type)) {
    return divide_integers(build, op == Percent ? "mod_floor" : "div_floor", a, b, type, guard);
  }
  const Value left = build.promote(a, type);
  const Value right = build.promote(b, type);
  return op == Percent ? build.call("remainder", type, {left, right}) : build.binary(op, left, right);
}

}  // namespace lanewise::dsl::formula
