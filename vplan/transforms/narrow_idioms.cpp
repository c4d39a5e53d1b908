#include "vplan/transforms/narrow_idioms.h"

namespace lanewise::vplan {

using analysis::Interval;
using ir::Op;
using ir::ValueId;

namespace {
constexpr ValueId kNone = ValueId::none;
}

ValueId NarrowIdioms::low_bits(ValueId value, int bits) const {
  const ValueId product = bits == 16 ? rounded_product(value) : kNone;
  return product != kNone ? product : truncated(value, bits);
}

/// Whether the operands of `value` are 16-bit numbers of one signedness, and it is their whole product.
bool NarrowIdioms::is_short_product(ValueId value, bool is_signed) const {
  if (!is(value, Op::Mul) || source[value].type.bits() < 32) return false;
  const Interval operands = hull(ranges[arg(value, 0)], ranges[arg(value, 1)]);
  return is_signed ? operands.fits_signed(16) : operands.fits_unsigned(16);
}

ValueId NarrowIdioms::rounded_product(ValueId value) const {
  if (!shapes[value].is_varying() || !(is(value, Op::AShr) || is(value, Op::LShr)) || constant_arg(value) != 15)
    return kNone;
  const ValueId sum = arg(value, 0);
  if (!is(sum, Op::Add) || constant_arg(sum) != 0x4000 || !is_short_product(arg(sum, 0), true)) return kNone;
  const ValueId product = arg(sum, 0);
  return builder.binary(Op::MulRound15, truncated(arg(product, 0), 16), truncated(arg(product, 1), 16));
}

ValueId NarrowIdioms::high_product(ValueId product, int count) const {
  const bool is_signed = ranges[product].low < 0;
  if (count < 16 || count > 31 || !is_short_product(product, is_signed)) return kNone;
  const ValueId high =
      builder.binary(is_signed ? Op::SMulHi : Op::UMulHi, low_bits(arg(product, 0), 16), low_bits(arg(product, 1), 16));
  return builder.binary(is_signed ? Op::AShr : Op::LShr, high, count - 16);
}

ValueId NarrowIdioms::average(ValueId sum) const {
  if (!is(sum, Op::Add) || constant_arg(sum) != 1 || !is(arg(sum, 0), Op::Add)) return kNone;
  const ValueId pair = arg(sum, 0);
  const Interval operands = hull(ranges[arg(pair, 0)], ranges[arg(pair, 1)]);
  const int bits = bits_for(operands);
  if (operands.low < 0 || bits > 16 || bits >= source[sum].type.bits()) return kNone;
  return builder.binary(Op::UAvg, low_bits(arg(pair, 0), bits), low_bits(arg(pair, 1), bits));
}

ValueId NarrowIdioms::magnitude(ValueId value) const {
  const ValueId operand = arg(value, 0);
  const ir::Type type = source[value].type;
  if (is(operand, Op::Sub)) {
    const Interval operands = hull(ranges[arg(operand, 0)], ranges[arg(operand, 1)]);
    const int bits = std::max({bits_for(operands), arriving_bits(arg(operand, 0)), arriving_bits(arg(operand, 1))});
    if (bits < type.bits()) {
      const ValueId a = low_bits(arg(operand, 0), bits);
      const ValueId b = low_bits(arg(operand, 1), bits);
      const ValueId larger = builder.binary(operands.low < 0 ? Op::SMax : Op::UMax, a, b);
      const ValueId smaller = builder.binary(operands.low < 0 ? Op::SMin : Op::UMin, a, b);
      return builder.convert(Op::ZExt, type, builder.binary(Op::Sub, larger, smaller));
    }
  }
  int bits = arriving_bits(operand);
  while (bits < type.bits() && !ranges[operand].fits_signed(bits)) bits *= 2;
  return bits < type.bits() ? builder.convert(Op::ZExt, type, builder.unary(Op::Abs, low_bits(operand, bits))) : kNone;
}

ValueId NarrowIdioms::saturation(ValueId value) const {
  ValueId inner = value;
  Interval bounds;
  while ((is(inner, Op::SMin) || is(inner, Op::SMax) || (is(inner, Op::UMin) && ranges[arg(inner, 0)].low >= 0)) &&
         constant_arg(inner)) {
    const std::int64_t bound = *constant_arg(inner);
    if (is(inner, Op::SMax) ? bound > 0 || bounds.low != INT64_MIN : bound <= 0 || bounds.high != INT64_MAX) break;
    (is(inner, Op::SMax) ? bounds.low : bounds.high) = bound;
    inner = arg(inner, 0);
  }
  const Interval range = ranges[value];
  const int bits = bits_for(range);
  if (inner == value || bits > 16 || bits >= source[value].type.bits()) return kNone;
  const bool is_signed = range.low < 0;
  const ir::Type type = ir::integer_type(bits);
  const Interval lanes = is_signed ? Interval::of(type) : Interval{0, (std::int64_t{1} << bits) - 1};
  if ((bounds.low != INT64_MIN && bounds.low != lanes.low) || (bounds.high != INT64_MAX && bounds.high != lanes.high))
    return kNone;

  if (const ValueId sum = saturating_sum(inner, lanes, bits); sum != kNone) return extended(value, sum);
  int from = std::max(arriving_bits(inner), 2 * bits);
  while (from < source[inner].type.bits() && !ranges[inner].fits_signed(from)) from *= 2;
  return extended(value, builder.convert(is_signed ? Op::NarrowSat : Op::NarrowUSat, type, low_bits(inner, from)));
}

ValueId NarrowIdioms::saturating_sum(ValueId sum, Interval lanes, int bits) const {
  if (!is(sum, Op::Add) && !is(sum, Op::Sub)) return kNone;
  ValueId a = arg(sum, 0);
  ValueId b = arg(sum, 1);
  bool adds = is(sum, Op::Add);
  if (adds && !ranges[a].within(lanes)) std::swap(a, b);
  const bool negates = !ranges[b].within(lanes);
  if (!ranges[a].within(lanes) || (negates && !ranges[b].within({-lanes.high, -lanes.low}))) return kNone;
  ValueId right = low_bits(b, bits);
  if (negates) right = builder.binary(Op::Sub, builder.constant(ir::integer_type(bits), 0), right);
  adds = adds != negates;
  const Op op = lanes.low < 0 ? (adds ? Op::SAddSat : Op::SSubSat) : (adds ? Op::UAddSat : Op::USubSat);
  return builder.binary(op, low_bits(a, bits), right);
}

}  // namespace lanewise::vplan
