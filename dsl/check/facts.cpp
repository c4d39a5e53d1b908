// Follows each integer expression twice: as it is computed, and as it would be if nothing wrapped.
//
// Sums, products and bitwise operations get the low bits right even after a wrap, so their result is exact again once
// its expected range fits the type: `2 ** 8 - 1` and `(a + b) & 15` in u8. Any other operation on a wrapped value,
// as in `(a + b) / 2`, loses it for good.

#include "dsl/check/facts.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace lanewise::dsl {
namespace {

using Operands = std::span<const Facts>;

bool is_one_of(Op op, std::initializer_list<Op> ops) { return std::ranges::find(ops, op) != ops.end(); }

bool keeps_low_bits(Op op) {
  using enum Op;
  return is_one_of(op, {Add, Subtract, Multiply, Negate, Power, And, Or, Xor, Not, ShiftLeft});
}

/// Whether a fraction or a sign that an operand has lost would have shown in the result.
bool treats_as_quantity(Op op) {
  using enum Op;
  return is_one_of(
      op, {Add, Subtract, Multiply, Divide, Negate, Power, Min, Max, Clamp, Abs, AbsDiff, AddSat, SubSat, Avg});
}

void inherit(Facts& result, const Facts& operand) {
  result.fidelity = std::max(result.fidelity, operand.fidelity);
  if (result.overflow == nullptr) result.overflow = operand.overflow;
  if (result.difference == nullptr) result.difference = operand.difference;
  if (result.quotient == nullptr) result.quotient = operand.quotient;
}

double value_of(Type type, Bits bits) { return std::bit_cast<double>(apply(Op::Convert, Type::F64, type, {&bits, 1})); }

bool is_pow(const Expr& expr) {
  return expr.kind == ExprKind::Call && expr.callee->in_prelude && expr.callee->name.starts_with("pow_");
}

std::optional<Bits> constant_result(const Expr& expr, Operands operands) {
  std::array<Bits, 3> args{};
  if (operands.empty() || operands.size() > args.size()) return std::nullopt;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (!operands[index].constant) return std::nullopt;
    args[index] = *operands[index].constant;
  }
  if (is_pow(expr)) {  // Near enough to tell whether it is in range.
    const auto bits = std::bit_cast<Bits>(std::pow(value_of(expr.type, args[0]), value_of(expr.type, args[1])));
    return apply(Op::Convert, expr.type, Type::F64, {&bits, 1});
  }
  if (expr.kind != ExprKind::Operation || (divides_integers(expr.op, expr.type) && args[1] == 0)) return std::nullopt;
  return apply(expr.op, expr.type, expr.arg(0).type, {args.data(), operands.size()});
}

/// Whether a float constant became infinite, or zero, only for want of range.
bool leaves_float_range(const Expr& expr, Operands operands, Bits bits) {
  const bool scales = is_pow(expr) || is_one_of(expr.op, {Op::Multiply, Op::Divide, Op::Power});
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const double operand = value_of(expr.arg(index).type, *operands[index].constant);
    if (operand == 0 || !std::isfinite(operand)) return false;
  }
  const double result = value_of(expr.type, bits);
  return expr.op != Op::Bitcast && (std::isinf(result) || (scales && result == 0));
}

Facts facts_of_float(const Expr& expr, Operands operands, Bits bits) {
  Facts result = facts_of_constant(expr.type, bits);
  for (const Facts& operand : operands) inherit(result, operand);
  if (result.fidelity == Fidelity::Exact && leaves_float_range(expr, operands, bits)) {
    result.fidelity = Fidelity::Lost;
    result.overflow = &expr;
  }
  return result;
}

bool is_power_of_two(const Range& range) {
  return range.is_point() && range.low > 0 && (range.low & (range.low - 1)) == 0;
}

Range not_negative(const Range& range) {
  return {std::max<Range::Integer>(range.low, 0), std::max<Range::Integer>(range.high, 0)};
}

bool may_drop_fraction(const Range& dividend, const Range& divisor) {
  return !dividend.is_point() || !divisor.is_point() || (divisor.low != 0 && dividend.low % divisor.low != 0);
}

bool is_shift(Op op) { return op == Op::ShiftLeft || op == Op::ShiftRight; }

/// A count is taken modulo the width.
Range effective_count(const Range& count, Type type) {
  const Range counts{0, width_of(type) - 1};
  if (count.is_point()) return {count.low & counts.high, count.low & counts.high};
  return counts.contains(count) ? count : counts;
}

Range computed_range(const Expr& expr, Operands operands, bool is_ordered) {
  std::array<Range, 3> ranges;
  std::ranges::transform(operands, ranges.begin(), &Facts::computed);
  if (is_shift(expr.op)) ranges[1] = effective_count(ranges[1], expr.type);
  Range range = unwrapped_result(expr.op, expr.arg(0).type, {ranges.data(), operands.size()});
  if (is_ordered) range = not_negative(range);
  return range_of(expr.type).contains(range) ? range : range_of(expr.type);
}

/// Sets the expected range and the fidelity of a `result` that has inherited from its operands.
void follow_expectation(Facts& result, const Expr& expr, Operands operands, bool is_ordered) {
  const Type type = expr.arg(0).type;
  Op op = expr.op;
  std::array<Range, 3> ranges;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    ranges[index] = carries_misfit(expr, index) ? operands[index].expected : operands[index].computed;
  }
  const bool shifts_too_far = is_shift(op) && ranges[1].is_point() && ranges[1].low >= width_of(type);
  if (is_shift(op) && !shifts_too_far) ranges[1] = effective_count(ranges[1], type);
  const bool takes_remainder = op == Op::Remainder || op == Op::ModFloor;
  if (takes_remainder && is_unsigned(type) && operands[1].fidelity == Fidelity::Exact && is_power_of_two(ranges[1])) {
    op = Op::And;
    ranges[1] = {ranges[1].low - 1, ranges[1].low - 1};
  }
  const bool operands_are_exact = result.fidelity == Fidelity::Exact;
  result.expected = unwrapped_result(op, type, {ranges.data(), operands.size()});
  if (is_ordered && operands_are_exact) result.expected = not_negative(result.expected);
  // Only the least value over -1 overflows, which is too remote to refuse every signed division for.
  if ((op == Op::Divide || op == Op::DivFloor) && operands_are_exact && !result.expected.is_point()) {
    if (!range_of(type).contains(result.expected)) result.expected = range_of(type);
  }

  if (shifts_too_far || (!operands_are_exact && !keeps_low_bits(op))) result.fidelity = Fidelity::Lost;
  if (result.fidelity == Fidelity::Lost) return;
  result.fidelity = range_of(expr.type).contains(result.expected) ? Fidelity::Exact : Fidelity::LowBits;
}

Facts facts_of_integer(const Expr& expr, Operands operands, bool is_ordered) {
  Facts result;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (!carries_misfit(expr, index)) continue;
    inherit(result, operands[index]);
    result.needed = hull(result.needed, operands[index].needed);
  }
  follow_expectation(result, expr, operands, is_ordered);
  result.needed = hull(result.needed, result.expected);

  if (result.fidelity == Fidelity::Exact) {
    result.computed = result.expected;
    result.overflow = nullptr;
    result.difference = nullptr;
  } else {
    result.computed = computed_range(expr, operands, is_ordered);
    if (result.overflow == nullptr) result.overflow = &expr;
    const bool subtracts = expr.op == Op::Subtract || expr.op == Op::Negate;
    if (subtracts && is_unsigned(expr.type) && result.expected.low < 0) result.difference = &expr;
    result.is_plain_difference = expr.op == Op::Subtract && result.overflow == &expr;
  }

  if (!treats_as_quantity(expr.op)) result.quotient = nullptr;
  if (expr.op == Op::Divide && result.quotient == nullptr &&
      may_drop_fraction(operands[0].computed, operands[1].computed)) {
    result.quotient = &expr;
  }
  return result;
}

/// `~0 << 4`, whose lost bits are no part of a number.
bool shifts_mask(const Expr& expr, Operands operands) {
  const Expr& shifted = expr.arg(0);
  return expr.op == Op::ShiftLeft && shifted.kind == ExprKind::Operation && shifted.op == Op::Not &&
         operands[0].fidelity == Fidelity::Exact && operands[1].expected.high < width_of(expr.type);
}

}  // namespace

Facts facts_within(const Range& range) { return {.computed = range, .expected = range, .needed = range}; }

Facts facts_of_constant(Type type, Bits bits) {
  Facts facts = facts_within(is_float(type) ? kUnbounded : point_of(type, bits));
  facts.constant = bits;
  return facts;
}

Facts taken_as_computed(const Facts& facts, Type type) {
  if (facts.constant) return facts_of_constant(type, *facts.constant);
  return facts_within(facts.computed);
}

Facts either(const Facts& a, const Facts& b) {
  Facts result{.computed = hull(a.computed, b.computed),
               .expected = hull(a.expected, b.expected),
               .needed = hull(a.needed, b.needed)};
  inherit(result, a);
  inherit(result, b);
  return result;
}

bool carries_misfit(const Expr& expr, std::size_t index) {
  using enum Op;
  if (is_one_of(expr.op, {Popcount, Clz, Ctz, Rotl, MulHi})) return false;  // These work on the bits as they are.
  return index == 0 || !is_one_of(expr.op, {ShiftLeft, ShiftRight, Power});
}

Facts facts_of_operation(const Expr& expr, Operands operands, bool is_ordered) {
  const std::optional<Bits> constant = constant_result(expr, operands);
  if (expr.kind != ExprKind::Operation || !is_integer(expr.type) || !is_integer(expr.arg(0).type)) {
    if (!constant) return facts_within(range_of(expr.type));
    return is_float(expr.type) ? facts_of_float(expr, operands, *constant) : facts_of_constant(expr.type, *constant);
  }
  Facts result = facts_of_integer(expr, operands, is_ordered);
  result.constant = constant;
  if (!constant) return result;
  const Range computed = point_of(expr.type, *constant);
  if (result.fidelity == Fidelity::Exact || result.expected == computed || shifts_mask(expr, operands)) {
    const Expr* quotient = result.quotient;
    result = facts_of_constant(expr.type, *constant);
    result.quotient = quotient;
  }
  return result;
}

}  // namespace lanewise::dsl
