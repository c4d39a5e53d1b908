#include "dsl/check/warnings.h"

#include <algorithm>

#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

/// How far below an operand to look, which keeps checking linear.
constexpr int kLookDepth = 6;

bool is_operation(const Expr& expr, Op op) { return expr.kind == ExprKind::Operation && expr.op == op; }

struct Range {
  std::int64_t low;
  std::int64_t high;
};

Range range_of(Type type) {
  if (type == Type::Bool) return {0, 1};
  return {static_cast<std::int64_t>(min_of(type)), static_cast<std::int64_t>(max_of(type))};
}

/// Bounds an 8- or 16-bit expression, and finds an operation whose lost high bits would show in its value.
class WrapFinder {
 public:
  const Expr* culprit = nullptr;

  Range bound(const Expr& expr, int depth) {
    const Range whole = range_of(expr.type);
    if (expr.kind == ExprKind::Literal) {
      return {static_cast<std::int64_t>(expr.bits), static_cast<std::int64_t>(expr.bits)};
    }
    if (expr.kind != ExprKind::Operation || depth == 0) return whole;
    const Range exact = unwrapped(expr, depth - 1);
    if (exact.low >= whole.low && exact.high <= whole.high) return exact;
    if (expr.op != Op::Convert && culprit == nullptr) culprit = &expr;
    return whole;
  }

 private:
  Range unwrapped(const Expr& expr, int depth) {
    const Range whole = range_of(expr.type);
    const Expr& first = expr.arg(0);
    const Expr& last = *expr.args.back();
    const bool by_literal = last.kind == ExprKind::Literal;
    const auto literal = static_cast<std::int64_t>(by_literal ? last.bits : 0);
    const int count = static_cast<int>(literal & (width_of(expr.type) - 1));
    switch (expr.op) {
      case Op::Convert: return size_of(first.type) == 1 ? range_of(first.type) : whole;
      case Op::And: return by_literal && literal >= 0 ? Range{0, literal} : whole;
      case Op::Remainder: return literal > 0 ? Range{std::max(whole.low, 1 - literal), literal - 1} : whole;
      case Op::Popcount:
      case Op::Clz:
      case Op::Ctz: return {0, width_of(expr.type)};
      case Op::Abs: bound(first, depth); return whole;
      case Op::Divide:
      case Op::ShiftRight: {
        const Range a = bound(first, depth);
        if (expr.op == Op::ShiftRight)
          return {std::min<std::int64_t>(a.low >> count, 0), std::max<std::int64_t>(a.high >> count, 0)};
        return literal > 0 ? Range{a.low / literal, a.high / literal} : whole;
      }
      case Op::ShiftLeft: {
        const Range a = bound(first, depth);
        const int most = by_literal ? count : width_of(expr.type) - 1;
        return {std::min<std::int64_t>(a.low, 0) << most, std::max<std::int64_t>(a.high, 0) << most};
      }
      case Op::Power: {
        const Range a = bound(first, depth);
        return literal == 2 ? arithmetic(Op::Multiply, a, a) : whole;
      }
      case Op::Add:
      case Op::Subtract:
      case Op::Multiply: {
        const Range a = bound(first, depth);
        return arithmetic(expr.op, a, bound(last, depth));
      }
      default: return whole;
    }
  }

  static Range arithmetic(Op op, Range a, Range b) {
    if (op == Op::Add) return {a.low + b.low, a.high + b.high};
    if (op == Op::Subtract) return {a.low - b.high, a.high - b.low};
    const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    return {low, high};
  }
};

const Expr* find_division(const Expr& expr, int depth) {
  if (is_operation(expr, Op::Divide)) return &expr;
  if (expr.kind != ExprKind::Operation || depth == 0) return nullptr;
  for (const Expr* arg : expr.args) {
    if (const Expr* found = find_division(*arg, depth - 1)) return found;
  }
  return nullptr;
}

}  // namespace

void warn_if_wraps_before_widening(Reporter& reporter, const Expr& operand, Type target) {
  if (!is_integer(operand.type) || size_of(operand.type) > 2 || size_of(target) <= size_of(operand.type)) return;
  WrapFinder finder;
  finder.bound(operand, kLookDepth);
  if (finder.culprit == nullptr) return;
  reporter.warning(finder.culprit->position,
                   concat("this computes in ", operand.type, ", and may wrap before it is widened to ", target),
                   concat("widen an operand first, as in `", is_float(target) ? target : Type::I32,
                          "(a) + b`; if wrapping is meant, put `", operand.type, "(...)` around it"));
}

void warn_if_divides_integers(Reporter& reporter, const Expr& operand, Type target) {
  if (!is_float(target) || !is_integer(operand.type)) return;
  if (const Expr* division = find_division(operand, kLookDepth)) {
    reporter.warning(division->position,
                     concat("this divides integers, and truncates before the conversion to ", target),
                     "write a float literal, as in `1.0 / 3`");
  }
}

void warn_if_abs_of_unsigned_difference(Reporter& reporter, const Expr& abs) {
  if (!is_operation(abs, Op::Abs) || !is_unsigned(abs.type) || !is_operation(abs.arg(0), Op::Subtract)) return;
  reporter.warning(abs.position,
                   concat("a difference of ", abs.type, " wraps and is never negative, so `abs` does nothing"),
                   "write `abs_diff(a, b)`");
}

void warn_if_negative_index(Reporter& reporter, const Expr& index) {
  if (index.kind != ExprKind::Literal || static_cast<std::int64_t>(index.bits) >= 0) return;
  reporter.warning(index.position, "there are no negative indices, so this fails if it is reached",
                   "the last element is `x[len(x) - 1]`");
}

}  // namespace lanewise::dsl
