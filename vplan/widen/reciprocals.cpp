// The members of `StepWriter` that divide floats without the divider.

#include "vplan/widen/step.h"

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::Values;

namespace {

/// The divisor may use a quarter of the exponent's range and the dividend nearly all the rest, which keeps the
/// quotient normal and the residual exact.
struct SafeRange {
  explicit SafeRange(Type type) : fraction_bits(type.bits() == 32 ? 23 : 52), bias(type.bits() == 32 ? 127 : 1023) {}

  int divisor_exponent() const { return bias / 4; }
  int dividend_exponent() const { return 3 * divisor_exponent(); }
  std::int64_t bits_of_power(int exponent) const { return std::int64_t{bias + exponent} << fraction_bits; }

  int fraction_bits;
  int bias;
};

ValueId bits_of(ir::Builder& builder, ValueId value) {
  const Type type = builder.type_of(value);
  return builder.op(Op::Bitcast, type.with_element(ir::integer_type(type.bits())), {value});
}

ValueId is_unsafe_divisor(ir::Builder& builder, ValueId divisor) {
  const SafeRange range(builder.type_of(divisor));
  const std::int64_t low = range.bits_of_power(-range.divisor_exponent());
  const ValueId offset = builder.binary(Op::Add, bits_of(builder, divisor), -low);
  const std::int64_t width = range.bits_of_power(range.divisor_exponent()) - low;
  return builder.binary(Op::ULt, builder.constant(builder.type_of(offset), width), offset);
}

/// A mask that is set somewhere if a dividend other than zero is out of range. It compares 32-bit words, since AVX2 has
/// no 64-bit minimum, against bounds that every low word meets.
ValueId unsafe_dividends(ir::Builder& builder, const Values& dividends) {
  const Type type = builder.type_of(bits_of(builder, dividends[0]));
  const Type words = ir::kI32.with_lanes(type.bytes() / 4);
  const auto as_words = [&](ValueId value) { return builder.op(Op::Bitcast, words, {value}); };
  ValueId smallest = ValueId::none;
  ValueId largest = ValueId::none;
  for (ValueId dividend : dividends) {
    // Doubling drops the sign, and one less turns zero into the largest number.
    const ValueId doubled = builder.binary(Op::Add, bits_of(builder, dividend), bits_of(builder, dividend));
    const ValueId below = as_words(builder.binary(Op::Add, doubled, -1));
    smallest = smallest == ValueId::none ? below : builder.binary(Op::UMin, smallest, below);
    largest = largest == ValueId::none ? as_words(doubled) : builder.binary(Op::UMax, largest, as_words(doubled));
  }
  const SafeRange range(type);
  const auto bound = [&](int exponent, int less) {
    const std::uint64_t doubled = 2 * static_cast<std::uint64_t>(range.bits_of_power(exponent));
    return as_words(builder.constant(type, static_cast<std::int64_t>(doubled - less)));
  };
  const ValueId too_small = builder.binary(Op::ULt, smallest, bound(-range.dividend_exponent(), 0));
  return builder.binary(Op::Or, too_small, builder.binary(Op::ULt, bound(range.dividend_exponent(), 1), largest));
}

ValueId is_not_positive_normal(ir::Builder& builder, ValueId number) {
  const std::int64_t smallest = std::int64_t{1} << SafeRange(builder.type_of(number)).fraction_bits;
  return builder.binary(Op::SLt, builder.binary(Op::Add, bits_of(builder, number), smallest), 2 * smallest);
}

/// With miss = 1 - x rough^2, the binomial series of (1 - miss)^(-1/2) mends the estimate to within 2 ULP.
ValueId inverse_root(ir::Builder& builder, ValueId x) {
  const Type type = builder.type_of(x);
  const auto fma = [&](ValueId a, ValueId b, ValueId c) { return builder.op(Op::Fma, type, {a, b, c}); };
  const auto number = [&](double value) { return builder.float_constant(type, value); };
  const ValueId rough = builder.unary(Op::RoughRsqrt, x);
  const ValueId miss = fma(builder.unary(Op::FNeg, builder.binary(Op::FMul, x, rough)), rough, number(1));
  const ValueId tail = type.bits() == 32 ? number(3.0 / 8) : fma(miss, number(5.0 / 16), number(3.0 / 8));
  return fma(builder.binary(Op::FMul, rough, miss), fma(miss, tail, number(0.5)), rough);
}

}  // namespace

/// With y = 1 / b and q = a * y, both rounded, q - (q * b - a) * y is the correctly rounded a / b if each line is fused
/// and nothing overflows or underflows (Brisebarre, Muller and Raina, 2004). It also keeps the sign of a zero if b > 0.
void StepWriter::divide_by_reciprocal(ValueId value) {
  const ir::Inst& inst = function_[value];
  const Type type = inst.type.with_lanes(lanes_.lanes_of(value));
  const bool is_exact = (inst.flags & ir::kFast) == 0;
  const Values dividends = lanes_.pieces(inst.args[0], type.lanes);
  const ValueId scalar = lanes_.scalar(inst.args[1]);
  const ValueId divisor = lanes_.broadcast(scalar, type.lanes);
  const ValueId reciprocal =
      lanes_.broadcast(builder_.binary(Op::FDiv, builder_.float_constant(inst.type, 1), scalar), type.lanes);

  const auto by_multiplying = [&](ValueId dividend) {
    const ValueId rough = builder_.binary(Op::FMul, dividend, reciprocal);
    if (!is_exact) return rough;
    const ValueId excess = builder_.op(Op::Fma, type, {rough, divisor, builder_.unary(Op::FNeg, dividend)});
    return builder_.op(Op::Fma, type, {excess, builder_.unary(Op::FNeg, reciprocal), rough});
  };
  const auto quotients = [&](bool is_safe) {
    Values pieces;
    for (ValueId dividend : dividends)
      pieces.push_back(is_safe ? by_multiplying(dividend) : builder_.binary(Op::FDiv, dividend, divisor));
    return pieces;
  };
  ValueId is_unsafe = is_unsafe_divisor(builder_, scalar);
  if (is_exact)
    is_unsafe = builder_.binary(Op::Or, is_unsafe, lanes_.any(std::array{unsafe_dividends(builder_, dividends)}));
  lanes_.set_pieces(value, unless_rare(is_unsafe, quotients));
}

void StepWriter::divide_by_root(ValueId value) {
  const ir::Inst& inst = function_[value];
  const int lanes = lanes_.lanes_of(value);
  const Values dividends = lanes_.pieces(inst.args[0], lanes);
  const Values squares = lanes_.pieces(function_[inst.args[1]].args[0], lanes);
  Values is_unusual;
  for (ValueId square : squares) is_unusual.push_back(is_not_positive_normal(builder_, square));

  const auto quotients = [&](bool is_usual) {
    Values pieces;
    for (std::size_t k = 0; k < squares.size(); ++k) {
      ValueId quotient = builder_.binary(Op::FMul, dividends[k], inverse_root(builder_, squares[k]));
      if (!is_usual) {
        // Only the unusual lanes change, so that no result depends on which others share its step.
        const ValueId exact = builder_.binary(Op::FDiv, dividends[k], builder_.unary(Op::Sqrt, squares[k]));
        quotient = builder_.select(is_unusual[k], exact, quotient);
      }
      pieces.push_back(quotient);
    }
    return pieces;
  };
  lanes_.set_pieces(value, unless_rare(lanes_.any(is_unusual), quotients));
}

}  // namespace lanewise::vplan
