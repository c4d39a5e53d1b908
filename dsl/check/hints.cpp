#include "dsl/check/hints.h"

#include <algorithm>

#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

/// A short form of an operand, for an example.
std::string spell(const Expr& expr) {
  constexpr std::size_t kLongestName = 40;
  if (expr.kind == ExprKind::Literal) return to_string(point_of(expr.type, expr.bits).low);
  if (expr.kind == ExprKind::Operation && expr.op == Op::Convert && !expr.stated) return spell(expr.arg(0));
  if (expr.kind == ExprKind::FromEnd) return concat(static_cast<std::int64_t>(expr.bits));
  const std::string_view name = name_of(expr);
  if (name.empty() || name.size() > kLongestName) return "...";
  if (expr.kind != ExprKind::Index) return std::string(name);
  const bool has_plain_index = expr.args.size() == 2 && expr.arg(0).kind != ExprKind::Index;
  return concat(name, "[", has_plain_index ? spell(expr.arg(1)) : "...", "]");
}

std::string converted(const Expr& expr, Type type) { return concat(type, "(", spell(expr), ")"); }

std::string_view symbol_of(Op op) {
  for (auto token = static_cast<int>(TokenKind::StarStar); token <= static_cast<int>(TokenKind::Bar); ++token) {
    const Rule& rule = binary_rule(static_cast<TokenKind>(token));
    if (rule.kind == ExprKind::Operation && rule.op == op) return rule.name;
  }
  return {};
}

/// The operation, with one operand converted.
std::string computed_in(const Expr& operation, Type type) {
  const Expr& first = operation.arg(0);
  if (operation.op == Op::Negate) return concat("-", converted(first, type));
  if (operation.op == Op::Abs) return concat("abs(", converted(first, type), ")");
  const Expr& second = *operation.args.back();
  const std::string_view symbol = symbol_of(operation.op);
  if (first.kind == ExprKind::Literal && second.type == first.type) {
    return concat(spell(first), " ", symbol, " ", converted(second, type));
  }
  return concat(converted(first, type), " ", symbol, " ", spell(second));
}

/// An integer type that holds `needed` and all of `type`, if there is one; if possible, one that widens to `target`.
std::optional<Type> type_holding(const Range& needed, Type type, Type target = Type::I64) {
  constexpr Type kByPreference[] = {Type::I32, Type::I16, Type::U16, Type::I64, Type::U32, Type::U64};
  std::optional<Type> found;
  for (const Type each : kByPreference) {
    if (!converts_implicitly(type, each) || !range_of(each).contains(needed)) continue;
    if (converts_implicitly(each, target)) return each;
    if (!found) found = each;
  }
  return found;
}

/// A conversion around the whole of an operand would come too late if it has already lost something.
std::string hint_to_convert_earlier(const Operand& operand, Type target) {
  const Facts& facts = operand.facts;
  if (!is_integer(operand.type) || (!is_float(target) && size_of(target) <= size_of(operand.type))) return "";
  if (facts.fidelity != Fidelity::Exact && size_of(operand.type) <= 2) return hint_to_widen_first(facts, target);
  if (is_float(target) && facts.quotient != nullptr) return hint_to_divide_floats(*facts.quotient, target);
  return "";
}

/// Even where a wrap is no trap, a hint must not suggest that a conversion afterwards makes it exact.
std::string mind_wrapping(const Operand& operand) {
  if (size_of(operand.type) > 4 || !is_integer(operand.type) || operand.facts.fidelity == Fidelity::Exact) return "";
  return concat("; convert before any arithmetic that may wrap in ", operand.type);
}

/// The narrowest float that holds all of an integer type, or most of it.
Type float_for(Type integer) { return converts_implicitly(integer, Type::F32) ? Type::F32 : Type::F64; }

}  // namespace

std::string hint_to_widen_first(const Facts& facts, Type target) {
  const Expr& operation = *facts.overflow;
  const Type type = type_holding(facts.needed, operation.type, target).value_or(Type::I64);
  return concat("widen an operand first, as in `", computed_in(operation, type), "`");
}

std::string hint_to_divide_floats(const Expr& quotient, Type target) {
  const auto as_float = [&](const Expr& operand) {
    return operand.kind == ExprKind::Literal ? concat(spell(operand), ".0") : converted(operand, target);
  };
  return concat("convert before dividing, as in `", as_float(quotient.arg(0)), " / ", as_float(quotient.arg(1)), "`");
}

std::string hint_for_distance(const Facts& facts) {
  const Expr& difference = *facts.difference;
  if (facts.is_plain_difference) {
    return concat("the distance between two values is `abs_diff(", spell(difference.arg(0)), ", ",
                  spell(difference.arg(1)), ")`");
  }
  if (difference.type == Type::U64) return "take the `abs_diff` of all that is added and all that is subtracted";
  return concat(hint_to_widen_first(facts, Type::I64), ", and likewise in each other term");
}

std::string hint_for_constant(Type type, const Facts& facts) {
  if (type == Type::F32) return "compute in f64, by converting the other operand or declaring the place so";
  if (is_half(type)) return concat("write `inf` or `0` if that is meant, or put `", type, "(...)` around the constant");
  if (type == Type::F64) return "scale the computation, or write `inf` or `0` if that is meant";
  if (facts.expected.is_point() && range_of(type).contains(facts.expected)) {
    return concat("write `", to_string(facts.expected.low), "`");
  }
  if (type == Type::I64 && facts.expected.is_point() && range_of(Type::U64).contains(facts.expected)) {
    return concat("only u64 holds it: write `u64(", to_string(facts.expected.low), ")`");
  }
  const std::optional<Type> wider = type_holding(facts.needed, type);
  const std::string fix = wider ? concat("compute in ", *wider,
                                         ", by converting a typed operand in or beside it, or declaring the place so")
                                : "compute with floats, as in `2.0 ** 64`";
  if (facts.fidelity == Fidelity::Lost && size_of(type) == 8) return fix;
  return concat(fix, "; if only the low bits are meant, put `", type, "(...)` around the constant");
}

std::string hint_for_conversion(const Operand& value, Type target) {
  if (value.type == Type::Bool) return concat("`", target, "(...)` gives 0 or 1");
  if (std::string hint = hint_to_convert_earlier(value, target); !hint.empty()) return hint;
  const Type keeper = is_float(target) && converts_implicitly(value.type, Type::F64) ? Type::F64 : value.type;
  const std::string keep = concat("declare the place as ", keeper, " to keep every value; ");
  if (is_float(target)) return concat(keep, "`", target, "(...)` rounds to the nearest", mind_wrapping(value));
  if (is_float(value.type)) return concat(keep, "`", target, "(round(...))` rounds to the nearest that fits");
  return concat(keep, "`", target, ".saturate(...)` gives the nearest that fits, and `", target, "(...)` wraps",
                mind_wrapping(value));
}

std::string hint_for_mixture(Op op, const Operand& a, const Operand& b) {
  if (a.type == Type::Bool || b.type == Type::Bool) {
    return concat("convert the bool to 0 or 1, as in `", a.type == Type::Bool ? b.type : a.type, "(flag)`");
  }
  if (is_float(a.type)) return hint_for_mixture(op, b, a);
  if (is_float(b.type)) {
    if (std::string hint = hint_to_convert_earlier(a, Type::F64); !hint.empty()) return hint;
    return concat("convert the ", a.type, " operand with `f64(...)`",
                  size_of(a.type) == 8 ? ", which is exact up to 2 ** 53" : "",
                  b.type == Type::F32 ? "; `f32(...)` is quicker, but rounds past 2 ** 24" : "", mind_wrapping(a));
  }
  const std::optional<Type> common = type_holding(range_of(b.type), a.type);
  for (const Operand* operand : {&a, &b}) {
    if (std::string hint = hint_to_convert_earlier(*operand, common.value_or(Type::I64)); !hint.empty()) return hint;
  }
  if (op == Op::Divide) {
    return "convert both with `f64(...)` to keep the fraction, or to one integer type to drop it";
  }
  if (!common) {
    return "no integer type holds both: use `i64(...)` if the u64 is below 2 ** 63, or `u64(...)` if the other is "
           "never negative";
  }
  return concat("convert an operand with `", *common, "(...)`",
                mind_wrapping(a.facts.fidelity == Fidelity::Exact ? b : a));
}

std::string hint_for_domain(std::string_view name, Domain domain, const Operand& operand) {
  const Type type = operand.type;
  if (name == "^" && is_float(type)) return "`^` is exclusive or; a power is `x ** y`";
  if (name == "!")
    return is_float(type) ? "compare with zero: `x == 0`" : "compare with zero, or flip the bits with `~`";
  if (domain == Domain::Bool) return "compare with zero: `x != 0`";
  if (domain == Domain::FloatBits) {
    if (is_float(type)) return "`to_bits` gives the bits of a float";
    return concat("convert first: `", size_of(type) == 8 ? Type::U64 : Type::U32, "(x)`");
  }
  if (type == Type::Bool)
    return concat("convert first: `", domain == Domain::Floats ? Type::F32 : Type::I32, "(flag)`");
  if (domain != Domain::Floats) return "";
  const Type real = name == "pow" ? Type::F64 : float_for(type);
  std::string hint = hint_to_convert_earlier(operand, real);
  if (hint.empty()) hint = concat("convert first: `", real, "(x)`", mind_wrapping(operand));
  return name == "pow" ? concat("a power of an integer needs a constant exponent of 0 or more; otherwise ", hint)
                       : hint;
}

}  // namespace lanewise::dsl
