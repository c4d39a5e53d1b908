#include "dsl/check/guards.h"

#include <algorithm>
#include <bit>

namespace lanewise::dsl {
namespace {

constexpr std::uint32_t kLargestCompared = 16;

/// Whether both are written alike, and read nothing that the function can assign.
bool have_same_value(const Expr& a, const Expr& b) {
  if (a.kind != b.kind || a.type != b.type || a.size != b.size || a.size > kLargestCompared) return false;
  switch (a.kind) {
    case ExprKind::Literal:
    case ExprKind::FromEnd: return a.bits == b.bits;
    case ExprKind::Variable: return a.symbol == b.symbol && !a.symbol->writable;
    case ExprKind::Table: return a.table == b.table;
    case ExprKind::Operation:
    case ExprKind::Index:
    case ExprKind::Slice:
    case ExprKind::Omitted:
    case ExprKind::NewAxis:
    case ExprKind::Transpose:
      return a.op == b.op &&
             std::ranges::equal(a.args, b.args, [](const Expr* x, const Expr* y) { return have_same_value(*x, *y); });
    default: return false;
  }
}

/// Whether `expr` is the `min` or `max`, as `op` says, of `operand` and something else.
bool chooses_from(const Expr& expr, Op op, const Expr& operand) {
  return is_operation(expr, op) && (have_same_value(expr.arg(0), operand) || have_same_value(expr.arg(1), operand));
}

/// Whether `expr` is the `min` or `max`, as `reduction` says, of `array`.
bool is_extreme_of(const Expr& expr, Reduction reduction, const Expr& array) {
  return expr.kind == ExprKind::Reduce && expr.reduction == reduction && have_same_value(expr.arg(0), array);
}

/// Whether broadcasting pairs each result of a reduction with the elements that it came from.
bool lines_up(const Expr& reduce) {
  return reduce.along.keeps_axes || reduce.along.axes == all_axes(std::popcount(reduce.along.axes));
}

/// Whether `a` is the `max` and `b` the `min` of parts of one array that have an element in common.
bool are_extremes(const Expr& a, const Expr& b) {
  if (a.kind != ExprKind::Reduce || a.reduction != Reduction::Max) return false;
  if (!is_extreme_of(b, Reduction::Min, a.arg(0))) return false;
  return (lines_up(a) && lines_up(b)) || (a.along.axes == b.along.axes && a.rank == b.rank);
}

/// Whether `part` is what a division or a mask leaves of the unsigned `whole`.
bool is_part_of(const Expr& part, const Expr& whole) {
  using enum Op;
  constexpr Op kShrinking[] = {Divide, DivFloor, Remainder, ModFloor, And, ShiftRight};
  const bool shrinks = std::ranges::any_of(kShrinking, [&](Op op) { return is_operation(part, op); });
  return shrinks && is_unsigned(whole.type) && have_same_value(part.arg(0), whole);
}

}  // namespace

void Guards::assume(const Expr& condition, bool holds, std::size_t depth) {
  if (condition.type != Type::Bool || depth == 0) return;
  if (is_operation(condition, Op::Not)) return assume(condition.arg(0), !holds, depth - 1);
  const bool is_and = condition.kind == ExprKind::LogicalAnd || is_operation(condition, Op::And);
  const bool is_or = condition.kind == ExprKind::LogicalOr || is_operation(condition, Op::Or);
  if (holds ? is_and : is_or) {
    for (const Expr* part : condition.args) assume(*part, holds, depth - 1);
    return;
  }
  const Op op = condition.op;
  if (condition.kind != ExprKind::Operation || op < Op::Less || op > Op::GreaterEqual) return;
  if (!is_integer(condition.arg(0).type)) return;
  const bool first_is_lesser = (op == Op::Less || op == Op::LessEqual) == holds;
  const bool is_strict = (op == Op::Less || op == Op::Greater) == holds;
  orders_.push_back(
      {condition.args[first_is_lesser ? 0 : 1], condition.args[first_is_lesser ? 1 : 0], is_strict ? 1 : 0});
}

void Guards::suspend_arrays() {
  const auto is_of_arrays = [](const Order& order) { return order.lesser->rank != 0 || order.greater->rank != 0; };
  if (std::ranges::none_of(latest(), is_of_arrays)) return;
  // The others are repeated, after enough that say nothing.
  static constexpr Expr kNothing{.kind = ExprKind::Current};
  std::vector<Order> kept(latest().begin(), latest().end());
  std::erase_if(kept, is_of_arrays);
  orders_.insert(orders_.end(), kMostConsidered - kept.size(), {&kNothing, &kNothing});
  orders_.insert(orders_.end(), kept.begin(), kept.end());
}

std::span<const Guards::Order> Guards::latest() const {
  return std::span(orders_).last(std::min(orders_.size(), kMostConsidered));
}

bool Guards::is_at_least(const Expr& a, const Expr& b) const {
  if (chooses_from(a, Op::Max, b) || chooses_from(b, Op::Min, a)) return true;
  if (is_operation(b, Op::Min) && chooses_from(a, Op::Max, b.arg(0))) return true;
  if (is_extreme_of(a, Reduction::Max, b) && lines_up(a)) return true;
  if (is_extreme_of(b, Reduction::Min, a) && lines_up(b)) return true;
  if (are_extremes(a, b) || is_part_of(b, a)) return true;
  return std::ranges::any_of(latest(), [&](const Order& order) {
    return have_same_value(*order.greater, a) && have_same_value(*order.lesser, b);
  });
}

Range Guards::narrow(const Expr& expr, Range range) const {
  for (const auto& [lesser, greater, gap] : latest()) {
    if (lesser->kind == ExprKind::Literal && have_same_value(*greater, expr)) {
      range.low = std::clamp(point_of(expr.type, lesser->bits).low + gap, range.low, range.high);
    }
    if (greater->kind == ExprKind::Literal && have_same_value(*lesser, expr)) {
      range.high = std::clamp(point_of(expr.type, greater->bits).high - gap, range.low, range.high);
    }
  }
  return range;
}

}  // namespace lanewise::dsl
