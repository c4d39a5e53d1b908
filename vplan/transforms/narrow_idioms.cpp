#include "vplan/transforms/narrow_idioms.h"

namespace lanewise::vplan {

using analysis::Interval;
using ir::kNoValue;
using ir::Op;
using ir::ValueId;

namespace {}

ValueId NarrowIdioms::low_bits(ValueId value, int bits) const {
  const ValueId product = bits == 16 ? rounded_product(value) : kNoValue;
  return product != kNoValue ? product : truncated(value, bits);
}

/// Whether the operands of `value` are 16-bit numbers of one signedness, and it is their whole product.
bool NarrowIdioms::is_short_product(ValueId value, bool is_signed) const {
  if (!is(value, Op::Mul) || source[value].type.bits() < 32) return false;
  const Interval operands = hull(ranges[arg(value, 0)], ranges[arg(value, 1)]);
  return is_signed ? operands.fits_signed(16) : operands.fits_unsigned(16);
}

ValueId NarrowIdioms::rounded_product(ValueId value) const {
  if (!shapes[value].is_varying() || !(is(value, Op::AShr) || is(value, Op::LShr)) || constant_arg(value) != 15)
    return kNoValue;
  const ValueId sum = arg(value, 0);
  if (!is(sum, Op::Add) || constant_arg(sum) != 0x4000 || !is_short_product(arg(sum, 0), true)) return kNoValue;
  const ValueId product = arg(sum, 0);
  return builder.binary(Op::MulRound15, truncated(arg(product, 0), 16), truncated(arg(product, 1), 16));
}

bool NarrowIdioms::is_product_of_words(ValueId value) const {
  if (!is(value, Op::Mul) || source[value].type != ir::kI64) return false;
  const bool arrive_narrow = arriving_bits(arg(value, 0)) <= 32 && arriving_bits(arg(value, 1)) <= 32;
  return arrive_narrow && hull(ranges[arg(value, 0)], ranges[arg(value, 1)]).fits_unsigned(32);
}

ValueId NarrowIdioms::half_of_product(ValueId narrowing) const {
  ValueId product = arg(narrowing, 0);
  const bool is_high = (is(product, Op::LShr) || is(product, Op::AShr)) && constant_arg(product) == 32;
  if (is_high) product = arg(product, 0);
  if (!shapes[product].is_varying() || !is_product_of_words(product)) return kNoValue;
  const ValueId half =
      builder.binary(is_high ? Op::UMulHi : Op::Mul, low_bits(arg(product, 0), 32), low_bits(arg(product, 1), 32));
  return builder.convert(Op::Narrow, source[narrowing].type, half);
}

ValueId NarrowIdioms::high_product(ValueId product, int count) const {
  const bool is_signed = ranges[product].low < 0;
  if (count < 16 || count > 31 || !is_short_product(product, is_signed)) return kNoValue;
  const ValueId high =
      builder.binary(is_signed ? Op::SMulHi : Op::UMulHi, low_bits(arg(product, 0), 16), low_bits(arg(product, 1), 16));
  return builder.binary(is_signed ? Op::AShr : Op::LShr, high, count - 16);
}

ValueId NarrowIdioms::average(ValueId sum) const {
  if (!is(sum, Op::Add)) return kNoValue;
  const int side = is(arg(sum, 0), Op::Add) ? 0 : 1;
  const ValueId inner = arg(sum, side);
  if (!is(inner, Op::Add) || (constant_arg(sum) != 1 && constant_arg(inner) != 1)) return kNoValue;
  const ValueId a = arg(inner, 0);
  const ValueId b = constant_arg(sum) == 1 ? arg(inner, 1) : arg(sum, 1 - side);
  const Interval operands = hull(ranges[a], ranges[b]);
  const int bits = bits_for(operands);
  if (operands.low < 0 || bits > 16 || bits >= source[sum].type.bits()) return kNoValue;
  return builder.binary(Op::UAvg, low_bits(a, bits), low_bits(b, bits));
}

ValueId NarrowIdioms::distance_between(ValueId a, ValueId b, ir::Type type) const {
  const Interval operands = hull(ranges[a], ranges[b]);
  const int bits = std::max({bits_for(operands), arriving_bits(a), arriving_bits(b)});
  if (bits >= type.bits()) return kNoValue;
  const ValueId first = low_bits(a, bits);
  const ValueId second = low_bits(b, bits);
  const ValueId larger = builder.binary(operands.low < 0 ? Op::SMax : Op::UMax, first, second);
  const ValueId smaller = builder.binary(operands.low < 0 ? Op::SMin : Op::UMin, first, second);
  return builder.convert(Op::ZExt, type, builder.binary(Op::Sub, larger, smaller));
}

ValueId NarrowIdioms::distance(ValueId difference) const {
  ValueId larger = arg(difference, 0);
  ValueId smaller = arg(difference, 1);
  const bool is_widened = is(larger, Op::ZExt) && is(smaller, Op::ZExt);
  if (is_widened) {
    larger = arg(larger, 0);
    smaller = arg(smaller, 0);
  }
  const bool are_ends = is(larger, is_widened ? Op::UMax : Op::SMax) && is(smaller, is_widened ? Op::UMin : Op::SMin);
  if (!are_ends || source[larger].args != source[smaller].args) return kNoValue;
  if (!is_widened) return distance_between(arg(larger, 0), arg(larger, 1), source[difference].type);
  const int bits = source[larger].type.bits();
  const ValueId narrow = builder.binary(Op::Sub, truncated(larger, bits), truncated(smaller, bits));
  return builder.convert(Op::ZExt, source[difference].type, narrow);
}

ValueId NarrowIdioms::comparison_of_terms(ValueId test) const {
  const Op op = source[test].op;
  const int side = constant_arg(test) ? 0 : 1;
  const ValueId sum = arg(test, side);
  const std::optional<std::int64_t> limit = source.constant(arg(test, 1 - side));
  const bool is_offset = is(sum, Op::Add) && constant_arg(sum);
  if (op == Op::ULt || op == Op::ULe || !limit || !(is_offset || (is(sum, Op::Sub) && limit == 0))) return kNoValue;
  // Then the sum does not wrap.
  const Interval terms = hull(hull(ranges[arg(sum, 0)], ranges[arg(sum, 1)]), {*limit, *limit});
  if (bits_for(terms) >= source[sum].type.bits()) return kNoValue;

  const std::int64_t moved = is_offset ? *limit - *constant_arg(sum) : 0;
  const Interval operands = hull(ranges[arg(sum, 0)], is_offset ? Interval{moved, moved} : ranges[arg(sum, 1)]);
  const int bits = std::max({bits_for(operands), arriving_bits(arg(sum, 0)), arriving_bits(arg(sum, 1))});
  if (bits >= bits_for(ranges[sum])) return kNoValue;
  std::array<ValueId, 2> sides{};
  sides[side] = low_bits(arg(sum, 0), bits);
  sides[1 - side] = is_offset ? builder.constant(ir::integer_type(bits), moved) : low_bits(arg(sum, 1), bits);
  return builder.binary(operands.fits_signed(bits) ? op : as_unsigned(op), sides[0], sides[1]);
}

ValueId NarrowIdioms::magnitude(ValueId value) const {
  const ValueId operand = arg(value, 0);
  const ir::Type type = source[value].type;
  const ValueId apart = is(operand, Op::Sub) ? distance_between(arg(operand, 0), arg(operand, 1), type) : kNoValue;
  if (apart != kNoValue) return apart;
  int bits = arriving_bits(operand);
  while (bits < type.bits() && !ranges[operand].fits_signed(bits)) bits *= 2;
  return bits < type.bits() ? builder.convert(Op::ZExt, type, builder.unary(Op::Abs, low_bits(operand, bits)))
                            : kNoValue;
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
  if (inner == value || bits > 16 || bits >= source[value].type.bits()) return kNoValue;
  const bool is_signed = range.low < 0;
  const ir::Type type = ir::integer_type(bits);
  const Interval lanes = is_signed ? Interval::of(type) : Interval{0, (std::int64_t{1} << bits) - 1};
  if ((bounds.low != INT64_MIN && bounds.low != lanes.low) || (bounds.high != INT64_MAX && bounds.high != lanes.high))
    return kNoValue;

  if (const ValueId sum = saturating_sum(inner, lanes, bits); sum != kNoValue) return extended(value, sum);
  int from = std::max(arriving_bits(inner), 2 * bits);
  while (from < source[inner].type.bits() && !ranges[inner].fits_signed(from)) from *= 2;
  return extended(value, builder.convert(is_signed ? Op::NarrowSat : Op::NarrowUSat, type, low_bits(inner, from)));
}

ValueId NarrowIdioms::saturating_sum(ValueId sum, Interval lanes, int bits) const {
  if (!is(sum, Op::Add) && !is(sum, Op::Sub)) return kNoValue;
  ValueId a = arg(sum, 0);
  ValueId b = arg(sum, 1);
  bool adds = is(sum, Op::Add);
  if (adds && !ranges[a].within(lanes)) std::swap(a, b);
  const bool negates = !ranges[b].within(lanes);
  if (!ranges[a].within(lanes) || (negates && !ranges[b].within({-lanes.high, -lanes.low}))) return kNoValue;
  ValueId right = low_bits(b, bits);
  if (negates) right = builder.binary(Op::Sub, builder.constant(ir::integer_type(bits), 0), right);
  adds = adds != negates;
  const Op op = lanes.low < 0 ? (adds ? Op::SAddSat : Op::SSubSat) : (adds ? Op::UAddSat : Op::USubSat);
  return builder.binary(op, low_bits(a, bits), right);
}

}  // namespace lanewise::vplan
