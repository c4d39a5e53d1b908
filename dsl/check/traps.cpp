#include "dsl/check/traps.h"

#include <cstring>

#include "dsl/check/hints.h"
#include "dsl/text.h"

namespace lanewise::dsl {
namespace {

constexpr std::uint32_t kSmallestRemembered = 16;

bool is_choice(const Expr& expr) { return expr.kind == ExprKind::Conditional || is_operation(expr, Op::Where); }
bool picks_elements(const Expr& expr) {
  using enum ExprKind;
  return expr.kind == Index || expr.kind == Transpose || expr.kind == Gather || expr.kind == Filter;
}
/// Whether the elements of this operand go to other places in the result.
bool moves_elements(const Expr& expr, std::size_t operand) {
  if (expr.arg(operand).rank == 0 || expr.kind == ExprKind::Operation) return false;
  return expr.kind == ExprKind::Call ? expr.rank == 0 : expr.kind != ExprKind::Gather || operand == 0;
}
bool is_checkable(const Expr& expr) { return expr.type <= Type::Void; }

/// `k -= 1` is nearly always under a condition on `k`, which `Guards` cannot follow for a `var`.
bool steps_by_literal(const Expr& place, const Expr& value) {
  if (!is_operation(value, Op::Add) && !is_operation(value, Op::Subtract)) return false;
  const Expr& start = value.arg(0);
  return start.kind == ExprKind::Variable && start.symbol == place.symbol && value.arg(1).kind == ExprKind::Literal;
}

Range range_of_elements(const Table& table) {
  if (!is_integer(table.type) || table.length == 0) return range_of(table.type);
  const auto element = [&](std::int64_t index) {
    Bits bits = 0;
    std::memcpy(&bits, &table.bytes[index * size_of(table.type)], size_of(table.type));
    return point_of(table.type, wrap(table.type, bits));
  };
  Range range = element(0);
  for (std::int64_t index = 1; index < table.length; ++index) range = hull(range, element(index));
  return range;
}

/// A value may be converted far from its cause, by way of a name.
std::string where_else(const Expr& cause, const Expr& conversion) {
  return cause.position.line == conversion.position.line ? "" : concat(" on line ", conversion.position.line);
}

std::string describe_misfit(Type type, const Facts& facts) {
  if (is_float(value_type(type))) return concat("this constant is outside the range of ", type);
  const Range whole = range_of(type);
  if (!facts.expected.is_point()) return concat("this constant does not fit ", type);
  const std::string start = concat("this constant is ", to_string(facts.expected.low));
  if (whole.contains(facts.expected)) {
    return concat(start, ", but computed in ", type, " it gives ", to_string(point_of(type, *facts.constant).low));
  }
  return concat(start, ", which does not fit ", type, ": that holds ", to_string(whole.low), " to ",
                to_string(whole.high));
}

}  // namespace

Facts TrapFinder::check(const Expr& expr) {
  Facts facts = inspect(expr);
  require_fit(expr, facts);
  return facts;
}

Facts TrapFinder::inspect(const Expr& expr) {
  operands_.clear();
  walk(expr);
  return operands_.back();
}

void TrapFinder::check_converted_literals(const Expr& operand, Op conversion, Type target) {
  Facts facts = inspect(operand);
  if (is_float(target) && facts.quotient != nullptr) {
    reporter_.trap(facts.quotient->position,
                   concat("this divides integers, and drops the fraction before the conversion to ", target),
                   "write a float literal, as in `1.0 / 3`; to round down, write `//`");
  }
  const bool takes_right_bits = conversion == Op::Convert && is_integer(target) && facts.fidelity == Fidelity::LowBits;
  if (!takes_right_bits) require_fit(operand, facts);
}

void TrapFinder::bind(const Symbol& symbol, Facts facts) {
  if (!is_integer(symbol.type)) return;
  facts.constant.reset();
  bound_[&symbol] = symbol.writable ? either(facts, facts_within(range_of(symbol.type))) : facts;
}

void TrapFinder::follow_assignment(const Expr& place, const Expr& value) {
  if (place.kind != ExprKind::Variable || place.rank != 0 || !bound_.contains(place.symbol)) return;
  if (steps_by_literal(place, value)) return;
  const Facts assigned = inspect(value);
  bind(*place.symbol, either(bound_.at(place.symbol), assigned));
}

/// Leaves the facts of `root` on the stack.
void TrapFinder::walk(const Expr& root) {
  path_.clear();
  enter(root);
  while (!path_.empty()) {
    Visit& visit = path_.back();
    const Expr& expr = *visit.expr;
    const std::size_t index = visit.next_operand++;
    guards_.forget(visit.guard_count);
    if (index == expr.args.size()) {
      conclude(expr, visit.variables_before);
      path_.pop_back();
      continue;
    }
    if (index > 0 && is_choice(expr)) guards_.assume(expr.arg(0), index == 1);
    if (index > 0 && (expr.kind == ExprKind::LogicalAnd || expr.kind == ExprKind::LogicalOr)) {
      guards_.assume(expr.arg(0), expr.kind == ExprKind::LogicalAnd);
    }
    if (moves_elements(expr, index)) guards_.suspend_arrays();
    enter(expr.arg(index));
  }
}

void TrapFinder::enter(const Expr& expr) {
  if (recall(expr)) return;
  if (expr.args.empty()) return conclude(expr, variables_seen_);
  path_.push_back({&expr, 0, variables_seen_, guards_.count()});
}

bool TrapFinder::recall(const Expr& expr) {
  if (!is_checkable(expr)) {
    operands_.push_back(facts_within(kUnbounded));
    return true;
  }
  const auto found = expr.size >= kSmallestRemembered ? shared_.find(&expr) : shared_.end();
  if (found == shared_.end()) return false;
  operands_.push_back(found->second);
  return true;
}

/// Replaces the facts of the operands by those of `expr`.
void TrapFinder::conclude(const Expr& expr, std::size_t variables_before) {
  Facts facts = facts_of(expr, std::span(operands_).last(expr.args.size()));
  if (expr.stated) facts = taken_as_computed(facts, expr.type);
  if (facts.fidelity == Fidelity::Exact && !facts.constant) {
    facts.expected = guards_.narrow(expr, facts.expected);
    facts.computed = facts.expected;
  }
  if (expr.size >= kSmallestRemembered && variables_seen_ == variables_before) shared_.emplace(&expr, facts);
  operands_.resize(operands_.size() - expr.args.size());
  operands_.push_back(facts);
}

Facts TrapFinder::facts_of(const Expr& expr, std::span<Facts> operands) {
  if (is_choice(expr)) return choice(expr, operands);
  if (is_operation(expr, Op::Convert) || is_operation(expr, Op::Saturate)) return conversion(expr, operands[0]);
  switch (expr.kind) {
    case ExprKind::Literal: return facts_of_constant(expr.type, expr.bits);
    case ExprKind::Variable: return variable(expr);
    case ExprKind::Table: return table(*expr.table);
    case ExprKind::Operation:
    case ExprKind::Call: return operation(expr, operands);
    default: break;
  }
  require_fit(expr, operands);
  const bool is_extreme =
      expr.kind == ExprKind::Reduce && (expr.reduction == Reduction::Min || expr.reduction == Reduction::Max);
  if (!picks_elements(expr) && !is_extreme) {
    return facts_within(range_of(expr.type));
  }
  Facts element = operands[0];
  if (is_extreme && element.fidelity != Fidelity::Exact) element.fidelity = Fidelity::Lost;
  return element;
}

Facts TrapFinder::variable(const Expr& expr) {
  ++variables_seen_;
  const auto found = bound_.find(expr.symbol);
  return found != bound_.end() ? found->second : facts_within(range_of(expr.type));
}

Facts TrapFinder::table(const Table& table) {
  const auto [entry, is_new] = tables_.try_emplace(&table);
  if (is_new) entry->second = range_of_elements(table);
  return facts_within(entry->second);
}

Facts TrapFinder::choice(const Expr& expr, std::span<Facts> operands) {
  if (operands[0].constant) return operands[*operands[0].constant != 0 ? 1 : 2];
  require_fit(expr, operands);
  return either(operands[1], operands[2]);
}

Facts TrapFinder::conversion(const Expr& expr, Facts& operand) {
  const Type from = expr.arg(0).type;
  if (!expr.stated) {
    require_fit(expr.arg(0), operand);
    if (is_integer(from) && size_of(from) <= 2 && operand.fidelity != Fidelity::Exact) {
      reporter_.trap(operand.overflow->position,
                     concat("this computes in ", from, ", and may wrap before it is widened to ", expr.type,
                            where_else(*operand.overflow, expr)),
                     concat(hint_to_widen_first(operand, expr.type), "; if wrapping is meant, put `", from,
                            "(...)` around the result"));
    } else if (is_float(expr.type) && operand.quotient != nullptr) {
      reporter_.trap(operand.quotient->position,
                     concat("this divides integers, and drops the fraction before it becomes ", expr.type,
                            where_else(*operand.quotient, expr)),
                     concat(hint_to_divide_floats(*operand.quotient, expr.type), "; to round down, write `//`"));
    }
  }
  if (operand.constant) {
    Facts result = facts_of_constant(expr.type, apply(expr.op, expr.type, from, {&*operand.constant, 1}));
    if (is_integer(expr.type)) result.quotient = operand.quotient;
    return result;
  }
  const Range whole = range_of(expr.type);
  Facts result = facts_within(whole.contains(operand.computed) ? operand.computed : whole);
  if (is_integer(expr.type)) result.quotient = operand.quotient;
  return result;
}

Facts TrapFinder::operation(const Expr& expr, std::span<Facts> operands) {
  const bool is_ordered = is_operation(expr, Op::Subtract) && guards_.is_at_least(expr.arg(0), expr.arg(1));
  if (is_operation(expr, Op::Abs) && operands[0].difference != nullptr && !operands[0].constant) {
    reporter_.trap(expr.position,
                   concat("a difference of ", expr.type, " wraps and is never negative, so `abs` does nothing"),
                   hint_for_distance(operands[0]));
    operands[0] = taken_as_computed(operands[0], expr.type);
  }
  const Facts result = facts_of_operation(expr, operands, is_ordered);

  // A constant that does not fit may come back into range, but only as a part of a larger constant.
  bool changed = false;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const bool is_carried_on = result.constant && expr.arg(index).type == expr.type && carries_misfit(expr, index);
    if (is_carried_on || !operands[index].constant || operands[index].fidelity == Fidelity::Exact) continue;
    require_fit(expr.arg(index), operands[index]);
    changed = true;
  }
  return changed ? facts_of_operation(expr, operands, is_ordered) : result;
}

void TrapFinder::require_fit(const Expr& expr, Facts& facts) {
  if (!facts.constant || facts.fidelity == Fidelity::Exact) return;
  Type type = expr.type;
  for (const Type half : {Type::F16, Type::BF16}) {
    if (is_operation(expr, rounding_to(half))) type = half;
  }
  reporter_.trap(expr.position, describe_misfit(type, facts), hint_for_constant(type, facts));
  facts = taken_as_computed(facts, expr.type);
}

void TrapFinder::require_fit(const Expr& parent, std::span<Facts> operands) {
  for (std::size_t index = 0; index < operands.size(); ++index) require_fit(parent.arg(index), operands[index]);
}

}  // namespace lanewise::dsl
