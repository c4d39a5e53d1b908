// Division by multiplication follows Granlund and Montgomery, "Division by Invariant Integers using Multiplication".

#include "vplan/lower/division.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace lanewise::vplan {
namespace {

using analysis::Interval;
using ir::Op;
using ir::Type;
using ir::ValueId;

__extension__ using Wide = unsigned __int128;

/// x / d is x * factor >> shift.
struct Reciprocal {
  Wide factor;
  int shift;
};

/// The one with the smallest shift from `least_shift` that is exact up to `largest`, for 2 < divisor < 2^63.
Reciprocal reciprocal_of(std::uint64_t divisor, std::uint64_t largest, int least_shift) {
  for (int shift = least_shift;; ++shift) {
    const Wide power = Wide{1} << shift;
    const Wide factor = power / divisor + 1;
    if ((factor * divisor - power) * largest < power) return {factor, shift};
  }
}

/// (high * 2^width) / divisor, for scalars with high < divisor. At 64 bits it is Knuth's algorithm D, without branches.
ValueId divide_shifted(ir::Builder& b, ValueId high, ValueId divisor) {
  const Type type = b.type_of(divisor);
  if (type != ir::kI64) {
    const ValueId shifted = b.binary(Op::Shl, b.resize(ir::kI64, high, false), type.bits());
    return b.resize(type, b.binary(Op::UDiv, shifted, b.resize(ir::kI64, divisor, false)), false);
  }
  constexpr std::int64_t kLargestDigit = 0xFFFFFFFF;
  const ValueId zeros = b.unary(Op::Clz, divisor);
  divisor = b.binary(Op::Shl, divisor, zeros);
  const ValueId divisor_high = b.binary(Op::LShr, divisor, 32);
  const ValueId divisor_low = b.binary(Op::And, divisor, kLargestDigit);
  ValueId rest = b.binary(Op::Shl, high, zeros);
  ValueId quotient = b.i64(0);
  for (int place = 0; place < 2; ++place) {
    ValueId digit = b.binary(Op::UMin, b.binary(Op::UDiv, rest, divisor_high), kLargestDigit);
    for (int correction = 0; correction < 2; ++correction) {
      const ValueId left = b.binary(Op::Sub, rest, b.binary(Op::Mul, digit, divisor_high));
      const ValueId room = b.binary(Op::Shl, b.binary(Op::UMin, left, kLargestDigit), 32);
      const ValueId is_too_large = b.binary(Op::ULt, room, b.binary(Op::Mul, digit, divisor_low));
      digit = b.binary(Op::Sub, digit, b.convert(Op::ZExt, ir::kI64, is_too_large));
    }
    const ValueId taken = b.binary(Op::Mul, digit, divisor);
    rest = b.binary(Op::Sub, b.binary(Op::Shl, rest, 32), taken);
    quotient = b.binary(Op::Or, b.binary(Op::Shl, quotient, 32), digit);
  }
  return quotient;
}

class Divider {
 public:
  Divider(ir::Builder& builder, Op op, ValueId dividend, ValueId divisor, const DivisionFacts& facts,
          const LoweringRules& rules)
      : b_(builder),
        x_(dividend),
        d_(divisor),
        facts_(facts),
        rules_(rules),
        type_(builder.type_of(dividend)),
        bits_(type_.bits()),
        wants_remainder_(op == Op::SRem || op == Op::URem),
        is_signed_((op == Op::SDiv || op == Op::SRem) && (facts.dividend.low < 0 || facts.divisor.low < 0)) {}

  ValueId run() {
    if (const auto known = b_.function().constant(d_)) return by_constant(*known);
    const bool is_invariant = facts_.invariant_divisor != ValueId::none;
    if (is_invariant && suits_float_reciprocal()) return finish(by_float_reciprocal());
    if (fits_32_bits() && (is_invariant || !type_.is_vector())) return in_32_bits();
    if (is_invariant) return is_signed_ ? signed_by_invariant() : finish(unsigned_by_invariant());
    if (!type_.is_vector()) return as_written();
    constexpr int kDoubleDigits = 53;
    return finish(largest_dividend() < Wide{1} << kDoubleDigits ? through_floats() : through_floats_twice());
  }

 private:
  Op op() const {
    if (is_signed_) return wants_remainder_ ? Op::SRem : Op::SDiv;
    return wants_remainder_ ? Op::URem : Op::UDiv;
  }
  ValueId as_written() { return b_.binary(op(), x_, d_); }
  ValueId zero() { return b_.constant(type_, 0); }
  ValueId spread(ValueId scalar) { return type_.is_vector() ? b_.op(Op::Broadcast, type_, {scalar}) : scalar; }
  ValueId sign_of(ValueId value) { return b_.binary(Op::AShr, value, bits_ - 1); }
  ValueId negate_if(ValueId value, ValueId sign) { return b_.binary(Op::Sub, b_.binary(Op::Xor, value, sign), sign); }
  ValueId remainder(ValueId x, ValueId quotient, ValueId d) {
    return b_.binary(Op::Sub, x, b_.binary(Op::Mul, quotient, d));
  }
  bool may_divide_by(std::int64_t value) const { return facts_.divisor.low <= value && value <= facts_.divisor.high; }

  /// In magnitude.
  std::uint64_t largest_dividend() const {
    const auto [low, high] = facts_.dividend;
    if (low >= 0) return high;
    return is_signed_ ? std::max<std::uint64_t>(0 - std::uint64_t(low), std::max<std::int64_t>(high, 0))
                      : ir::as_unsigned(type_, -1);
  }

  /// `quotient` may be anything where the divisor is zero.
  ValueId finish(ValueId quotient) {
    if (wants_remainder_) return remainder(x_, quotient, d_);
    if (!may_divide_by(0)) return quotient;
    return b_.binary(Op::And, quotient, b_.convert(Op::SExt, type_.element(), b_.binary(Op::Ne, d_, 0)));
  }

  bool fits_32_bits() const {
    const Interval narrow = is_signed_ ? Interval{-INT32_MAX, INT32_MAX} : Interval{0, UINT32_MAX};
    return bits_ == 64 && facts_.dividend.within(narrow) && facts_.divisor.within(narrow);
  }

  ValueId in_32_bits() {
    const auto narrowed = [](Interval range) { return range.fits_signed(32) ? range : Interval::of(ir::kI32); };
    DivisionFacts facts{narrowed(facts_.dividend), narrowed(facts_.divisor)};
    if (facts_.invariant_divisor != ValueId::none)
      facts.invariant_divisor = b_.resize(ir::kI32, facts_.invariant_divisor, false);
    const ValueId x = b_.resize(ir::kI32, x_, false);
    const ValueId result = lower_division(b_, op(), x, b_.resize(ir::kI32, d_, false), facts, rules_);
    return b_.resize(ir::kI64, result, is_signed_);
  }

  ValueId by_constant(std::int64_t divisor) {
    const std::uint64_t magnitude = ir::as_unsigned(
        type_, is_signed_ && divisor < 0 ? static_cast<std::int64_t>(0 - std::uint64_t(divisor)) : divisor);
    if (magnitude <= 1 || (!is_signed_ && std::has_single_bit(magnitude)))
      return as_written();  // The builder folds these.
    if (!is_signed_ && divisor < 0) return finish(b_.convert(Op::ZExt, type_.element(), b_.binary(Op::ULe, d_, x_)));

    ValueId quotient =
        std::has_single_bit(magnitude) ? by_power_of_two(std::countr_zero(magnitude)) : by_low_product(magnitude);
    if (quotient == ValueId::none) {
      if (suits_float_reciprocal()) return finish(by_float_reciprocal());
      if (type_.is_vector() && fits_32_bits()) return in_32_bits();
      quotient =
          is_signed_ ? signed_by_high_product(magnitude) : unsigned_by_high_product(x_, magnitude, largest_dividend());
    }
    return finish(divisor < 0 ? b_.binary(Op::Sub, zero(), quotient) : quotient);
  }

  ValueId by_power_of_two(int shift) {
    const ValueId bias = b_.binary(Op::LShr, shift == 1 ? x_ : sign_of(x_), bits_ - shift);
    return b_.binary(Op::AShr, b_.binary(Op::Add, x_, bias), shift);
  }

  /// Where the dividend is so small that the whole product fits a lane; otherwise none.
  ValueId by_low_product(std::uint64_t divisor) {
    const std::uint64_t largest = largest_dividend();
    if (largest < divisor) return zero();
    // One multiplication that gives the high half is better than one that needs a shift as well.
    const bool has_cheap_high_half = type_.is_vector() && (rules_.cheap_high_products & bits_) != 0;
    if (has_cheap_high_half || largest >> (bits_ / 2 + 1) != 0) return ValueId::none;
    const auto [factor, shift] = reciprocal_of(divisor, largest, 0);
    if (shift >= bits_ || (factor * largest) >> (is_signed_ ? bits_ - 1 : bits_) != 0) return ValueId::none;
    Op multiply = Op::Mul;
    if (bits_ == 64 && type_.is_vector() && (factor | largest) >> (is_signed_ ? 31 : 32) == 0) {
      multiply = is_signed_ ? Op::SMulLow32 : Op::UMulLow32;
    }
    const ValueId product = b_.binary(multiply, x_, static_cast<std::int64_t>(factor));
    if (!is_signed_) return b_.binary(Op::LShr, product, shift);
    return b_.binary(Op::Sub, b_.binary(Op::AShr, product, shift), sign_of(x_));
  }

  ValueId unsigned_by_high_product(ValueId x, std::uint64_t divisor, std::uint64_t largest) {
    const auto [factor, shift] = reciprocal_of(divisor, largest, bits_);
    const bool factor_fits = factor >> bits_ == 0;
    if (const int twos = std::countr_zero(divisor); !factor_fits && twos > 0) {
      return unsigned_by_high_product(b_.binary(Op::LShr, x, twos), divisor >> twos, largest >> twos);
    }
    const ValueId high = b_.binary(Op::UMulHi, x, static_cast<std::int64_t>(factor));
    if (factor_fits) return b_.binary(Op::LShr, high, shift - bits_);
    const ValueId half_sum = b_.binary(Op::Add, b_.binary(Op::LShr, b_.binary(Op::Sub, x, high), 1), high);
    return b_.binary(Op::LShr, half_sum, shift - bits_ - 1);
  }

  ValueId signed_by_high_product(std::uint64_t divisor) {
    const auto [factor, shift] = reciprocal_of(divisor, largest_dividend(), bits_);
    ValueId high = b_.binary(Op::SMulHi, x_, static_cast<std::int64_t>(factor));
    if (factor >> (bits_ - 1) != 0) high = b_.binary(Op::Add, high, x_);  // The factor was read as negative.
    high = b_.binary(Op::AShr, high, shift - bits_);
    return b_.binary(Op::Add, high, b_.binary(Op::LShr, x_, bits_ - 1));
  }

  bool suits_float_reciprocal() const {
    constexpr std::uint64_t kLargestForFloats = 1 << 21;
    return type_.is_vector() && bits_ >= 32 && largest_dividend() <= (bits_ == 32 ? kLargestForFloats : kSmallDividend);
  }

  /// With p digits, the reciprocal errs high by 2 to 6 parts in 2^p, and the product by up to one more either way. So a
  /// whole quotient stays whole, and below 2^p / 7 no other, being 1 / d short of the next, can reach it.
  ValueId by_float_reciprocal() {
    const Type real = bits_ == 32 ? ir::kF32 : ir::kF64;
    const ValueId divisor = b_.convert(is_signed_ ? Op::SToF : Op::UToF, real, facts_.invariant_divisor);
    const ValueId reciprocal =
        b_.binary(Op::FDiv, b_.float_constant(real, 1 + (bits_ == 32 ? 0x1p-22 : 0x1p-51)), divisor);
    const Type reals = type_.with_element(real);
    const ValueId factor = b_.op(Op::Broadcast, reals, {reciprocal});
    if (bits_ == 32 || rules_.has_cheap_wide_conversions) {
      return b_.convert(Op::FToSInRange, type_.element(), b_.binary(Op::FMul, b_.convert(Op::SToF, real, x_), factor));
    }
    // Near this number, doubles count in ones, and so do their bits.
    const ValueId origin = b_.float_constant(reals, 0x1.8p52);
    const ValueId origin_bits = b_.op(Op::Bitcast, type_, {origin});
    const ValueId x = b_.binary(Op::FSub, b_.op(Op::Bitcast, reals, {b_.binary(Op::Add, x_, origin_bits)}), origin);
    const ValueId quotient = b_.binary(Op::FAdd, b_.unary(Op::Trunc, b_.binary(Op::FMul, x, factor)), origin);
    return b_.binary(Op::Sub, b_.op(Op::Bitcast, type_, {quotient}), origin_bits);
  }

  /// Rounded up.
  ValueId logarithm(ValueId scalar) {
    const ValueId zeros = b_.unary(Op::Clz, b_.binary(Op::Add, scalar, -1));
    return b_.binary(Op::Sub, b_.constant(type_.element(), bits_), zeros);
  }

  // The builder moves all the work on the divisor out of the loop.
  ValueId unsigned_by_invariant() {
    const ValueId divisor = b_.binary(Op::UMax, facts_.invariant_divisor, 1);
    const ValueId log = logarithm(divisor);
    const ValueId first_shift = b_.binary(Op::UMin, log, 1);
    const ValueId second_shift = b_.binary(Op::Sub, log, first_shift);
    const ValueId half_power = b_.binary(Op::Shl, b_.constant(type_.element(), 1), second_shift);
    const ValueId excess = b_.binary(Op::Sub, b_.binary(Op::Shl, half_power, first_shift), divisor);
    const ValueId factor = b_.binary(Op::Add, divide_shifted(b_, excess, divisor), 1);

    const ValueId high = b_.binary(Op::UMulHi, x_, spread(factor));
    const bool has_spare_bit = facts_.dividend.low >= 0 && facts_.divisor.low >= 0;
    if (has_spare_bit) return b_.binary(Op::LShr, b_.binary(Op::Add, x_, high), spread(log));
    const ValueId half_difference = b_.binary(Op::LShr, b_.binary(Op::Sub, x_, high), spread(first_shift));
    return b_.binary(Op::LShr, b_.binary(Op::Add, half_difference, high), spread(second_shift));
  }

  ValueId signed_by_invariant() {
    const ValueId divisor = b_.binary(Op::UMax, b_.unary(Op::Abs, facts_.invariant_divisor), 1);
    const ValueId log = logarithm(divisor);
    const ValueId unless_one = b_.binary(Op::UMin, log, 1);
    const ValueId shift = b_.binary(Op::Sub, log, unless_one);
    const ValueId factor = b_.binary(Op::Add, divide_shifted(b_, b_.binary(Op::Shl, unless_one, shift), divisor), 1);

    const ValueId high = b_.binary(Op::Add, b_.binary(Op::SMulHi, x_, spread(factor)), x_);
    const ValueId floor = b_.binary(Op::AShr, high, spread(shift));
    const ValueId quotient = b_.binary(Op::Add, floor, b_.binary(Op::LShr, x_, bits_ - 1));
    if (facts_.divisor.low >= 0) return finish(quotient);
    // A remainder does not depend on the divisor's sign.
    if (wants_remainder_) return remainder(x_, quotient, spread(b_.unary(Op::Abs, facts_.invariant_divisor)));
    return finish(negate_if(quotient, spread(sign_of(facts_.invariant_divisor))));
  }

  /// A quotient that is not whole is at least 1 / d from being so, which a float that holds the dividend can tell.
  ValueId through_floats() {
    constexpr int kFloatDigits = 24;
    const bool fits_float = largest_dividend() < Wide{1} << kFloatDigits;
    const ValueId quotient = float_quotient(x_, d_, fits_float ? ir::kF32 : ir::kF64);
    if (bits_ != 32 || largest_dividend() <= INT32_MAX) return quotient;
    // One divisor can give a quotient that the conversion cannot.
    const std::int64_t divisor = is_signed_ ? -1 : 1;
    return may_divide_by(divisor) ? b_.select(b_.binary(Op::Eq, d_, divisor), b_.binary(Op::Mul, x_, divisor), quotient)
                                  : quotient;
  }

  ValueId float_quotient(ValueId x, ValueId d, Type real) {
    const Type type = b_.type_of(x);
    if (type.with_element(real).bytes() > rules_.vector_bytes) {
      std::array<std::uint8_t, 64> lanes{};
      std::iota(lanes.begin(), lanes.end(), 0);
      const auto all = std::span(lanes).first(type.lanes);
      const auto half = [&](std::span<const std::uint8_t> part) {
        const ValueId dividends = b_.shuffle(x, x, part);
        return float_quotient(dividends, b_.shuffle(d, d, part), real);
      };
      const ValueId low = half(all.first(type.lanes / 2));
      return b_.shuffle(low, half(all.last(type.lanes / 2)), all);
    }
    const ValueId dividend = b_.convert(is_signed_ || facts_.dividend.low >= 0 ? Op::SToF : Op::UToF, real, x);
    const ValueId divisor = b_.convert(is_signed_ || facts_.divisor.low >= 0 ? Op::SToF : Op::UToF, real, d);
    const Type whole = largest_dividend() > INT32_MAX && bits_ == 64 ? ir::kI64 : ir::kI32;
    return b_.resize(type.element(), b_.convert(Op::FToSInRange, whole, b_.binary(Op::FDiv, dividend, divisor)), true);
  }

  /// For 64 bits. A reciprocal that errs low gives 49 bits of the quotient, and then the rest of it but for 1.
  ValueId through_floats_twice() {
    const ValueId x = is_signed_ ? b_.unary(Op::Abs, x_) : x_;
    const ValueId d = is_signed_ ? b_.unary(Op::Abs, d_) : d_;
    const ValueId divisor = b_.convert(Op::UToF, ir::kF64, d);
    const ValueId reciprocal = b_.binary(Op::FDiv, b_.float_constant(b_.type_of(divisor), 1 - 0x1p-50), divisor);
    const auto estimate = [&](Op conversion, ValueId dividend) {
      return b_.convert(conversion, ir::kI64,
                        b_.binary(Op::FMul, b_.convert(Op::UToF, ir::kF64, dividend), reciprocal));
    };
    const ValueId first = estimate(is_signed_ ? Op::FToSInRange : Op::FToU, x);
    const ValueId rest = remainder(x, first, d);
    const ValueId second = estimate(Op::FToSInRange, rest);
    const ValueId is_short = b_.binary(Op::ULe, d, remainder(rest, second, d));
    const ValueId sum = b_.binary(Op::Add, first, second);
    const ValueId quotient = b_.binary(Op::Sub, sum, b_.convert(Op::SExt, ir::kI64, is_short));
    return is_signed_ ? negate_if(quotient, sign_of(b_.binary(Op::Xor, x_, d_))) : quotient;
  }

  ir::Builder& b_;
  ValueId x_;
  ValueId d_;
  const DivisionFacts& facts_;
  const LoweringRules& rules_;
  Type type_;
  int bits_;
  bool wants_remainder_;
  bool is_signed_;  // And some operand may be negative.
};

}  // namespace

ValueId lower_division(ir::Builder& builder, Op op, ValueId dividend, ValueId divisor, const DivisionFacts& facts,
                       const LoweringRules& rules) {
  return Divider(builder, op, dividend, divisor, facts, rules).run();
}

}  // namespace lanewise::vplan
