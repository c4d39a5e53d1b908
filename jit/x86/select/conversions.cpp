#include "jit/x86/select/conversions.h"

#include <cmath>

#include "jit/x86/select/arithmetic.h"
#include "jit/x86/select/known_bits.h"
#include "jit/x86/select/lanes.h"
#include "jit/x86/select/scalars.h"
#include "jit/x86/select/shuffles.h"

namespace lanewise::jit {
namespace {

using ir::kF64;
using ir::kI32;
using ir::kI64;

/// The bits of 2^52, at which a double's low bits are those of an integer.
constexpr std::int64_t kTwoTo52 = 0x4330000000000000;

/// Steps through a family ordered bw, bd, bq, wd, wq, dq.
Opcode for_widths(Opcode first, Type narrow, Type wide) {
  constexpr int kRowStart[] = {0, 3, 5};
  const int row = log2_of(narrow.lane_bytes());
  return first + (kRowStart[row] + log2_of(wide.lane_bytes()) - row - 1);
}

/// One instruction whose operand and result have as many lanes, so that the wider of them fills a register.
Value across_widths(Builder& builder, Inst inst, Type to, Type from, Value x) {
  const int lanes = std::max(vector_width(to), vector_width(from)) / std::max(to.lane_bytes(), from.lane_bytes());
  return builder.shared_vector(inst.a(x, lanes * from.lane_bytes()), lanes * to.lane_bytes());
}

Value across_widths(Builder& builder, Opcode opcode, Type to, Type from, Value x) {
  return across_widths(builder, Inst(opcode), to, from, x);
}

Value from_half(Builder& builder, Type to, Type from, Value x) {
  if (!from.is_vector()) x = builder.vector(Inst(Opcode::Vmovd).a(x, 4), 16);
  return across_widths(builder, Opcode::Vcvtph2ps, to, from, x);
}

Value to_half(Builder& builder, Type to, Type from, Value x) {
  constexpr int kToNearest = 0;
  const Value halves = across_widths(builder, Inst(Opcode::Vcvtps2ph).with_imm(kToNearest), to, from, x);
  return to.is_vector() ? halves : builder.general(Inst(Opcode::Vmovd).a(halves, 16), 4);
}

/// Steps through a family of four conversions between integers and floats.
Opcode for_pair(Opcode first, Type integer, Type real) {
  return first + (integer.bits() == 64 ? 2 : 0) + (real.bits() == 64 ? 1 : 0);
}

Value convert_float(Builder& builder, Type to, Type from, Value x) {
  if (to == from) return x;
  const bool widens = to.bits() == 64;
  if (to.is_vector()) return across_widths(builder, widens ? Opcode::Vcvtps2pd : Opcode::Vcvtpd2ps, to, from, x);
  const Opcode opcode = widens ? Opcode::Vcvtss2sd : Opcode::Vcvtsd2ss;
  return builder.vector(Inst(opcode).a(x, 16).b(x, from.bytes()), to.bytes());
}

Value narrow_lanes(Builder& builder, Type to, Type from, Value x) {
  if (builder.is_avx512()) return across_widths(builder, for_widths(Opcode::Vpmovwb, to, from), to, from, x);
  Pattern pattern{.grain = to.lane_bytes(), .count = to.lanes};
  for (int lane = 0; lane < to.lanes; ++lane) pattern.lanes[lane] = lane * from.bits() / to.bits();
  return shuffle(builder, pattern, x, x);
}

Value narrow_saturating(Builder& builder, Type to, Type from, Value x, bool is_signed) {
  const Arithmetic wide(builder, from);
  if (from.is_vector() && builder.is_avx512()) {
    if (!is_signed) x = wide.apply(Op::SMax, x, 0);
    return across_widths(builder, for_widths(is_signed ? Opcode::Vpmovswb : Opcode::Vpmovuswb, to, from), to, from, x);
  }
  if (!from.is_vector() || from.bits() == 64) {
    x = wide.apply(Op::SMax, x, is_signed ? ir::signed_min(to) : 0);
    x = wide.apply(Op::SMin, x, is_signed ? ir::signed_max(to) : 2 * ir::signed_max(to) + 1);
    return resize_lanes(builder, to, from, x, true);
  }
  const Type half = from.with_element(ir::integer_type(from.bits() / 2));
  const Opcode pack = for_lanes(half == to && !is_signed ? Opcode::Vpackuswb : Opcode::Vpacksswb, half);
  const Value high = from.bytes() > 16 ? extract_part(builder, x, 32, 16, 1) : x;
  x = Arithmetic(builder, half).inst(pack, x, high);
  return half == to ? x : narrow_saturating(builder, to, half, x, is_signed);
}

Value scalar_to_float(Builder& builder, Type to, Type from, Value x, bool is_signed) {
  const Arithmetic real(builder, to);
  const auto convert_with = [&](Opcode first, Value integer, int bytes) {
    return builder.vector(Inst(for_lanes(first, to)).a(real.constant(0), 16).b(integer, bytes), to.bytes());
  };
  if (is_signed && from == kI32) return convert_with(Opcode::Vcvtsi2ss, x, 4);
  if (is_signed || from != kI64 || significant_bits(builder, x) < 64)
    return convert_with(Opcode::Vcvtsi2ss, extend_scalar(builder, from, x, is_signed), 8);
  if (builder.is_avx512()) return convert_with(Opcode::Vcvtusi2ss, x, 8);
  // A number with its top bit set is halved, keeping the lost bit for rounding, and then doubled.
  const Arithmetic integer(builder, kI64);
  const Value lost_bit = integer.apply(Op::And, x, 1);
  const Value half = integer.apply(Op::Or, integer.apply(Op::LShr, x, 1), lost_bit);
  const Condition is_large = compare_scalars(builder, Op::SLt, kI64, x, integer.constant(0));
  const Value result = convert_with(Opcode::Vcvtsi2ss, choose(builder, is_large, kI64, half, x), 8);
  const Value if_large = builder.vector(Inst(Opcode::Vmovq).a(integer.apply(Op::AShr, x, 63), 8), 16);
  return real.apply(Op::FAdd, result, real.apply(Op::And, result, if_large));
}

/// Without AVX-512: each half is planted in the fraction of a double, and the one sum rounds.
Value long_lanes_to_float(Builder& builder, Type to, Type from, Value x, bool is_signed) {
  const Arithmetic integer(builder, from);
  const Arithmetic real(builder, from.with_element(kF64));
  if (to.bits() == 32) {
    // To round only once, bits that a double would lose are gathered into one that it keeps.
    constexpr std::int64_t kLostBits = 0x7FF;
    const Value sticky = integer.apply(Op::Add, integer.apply(Op::And, x, kLostBits), kLostBits);
    const Value gathered = integer.apply(Op::And, integer.apply(Op::Or, x, sticky), ~kLostBits);
    const Value biased = is_signed ? integer.apply(Op::Add, x, std::int64_t{1} << 52) : x;
    const Mask is_exact = integer.compare(Op::Eq, integer.apply(Op::LShr, biased, 53), integer.constant(0));
    x = integer.blend(is_exact, x, gathered);
  }
  constexpr std::int64_t kTwoTo84 = 0x4530000000000000;
  const std::int64_t sign = is_signed ? 0x80000000 : 0;
  const Value low = integer.apply(Op::Or, integer.apply(Op::And, x, 0xFFFFFFFF), kTwoTo52);
  const Value high = integer.apply(Op::Xor, integer.apply(Op::LShr, x, 32), kTwoTo84 | sign);
  const Value excess = real.real(0x1p84 + 0x1p52 + (is_signed ? 0x1p63 : 0));
  return convert_float(builder, to, real.type(), real.apply(Op::FAdd, real.apply(Op::FSub, high, excess), low));
}

Value lanes_to_float(Builder& builder, Type to, Type from, Value x, bool is_signed) {
  if (from.bits() < 32) {
    const Type words = from.with_element(kI32);
    return lanes_to_float(builder, to, words, extend_lanes(builder, words, from, x, is_signed), true);
  }
  if (builder.is_avx512() || (is_signed && from.bits() == 32)) {
    return across_widths(builder, for_pair(is_signed ? Opcode::Vcvtdq2ps : Opcode::Vcvtudq2ps, from, to), to, from, x);
  }
  if (from.bits() == 64) return long_lanes_to_float(builder, to, from, x, is_signed);
  const Arithmetic integer(builder, from);
  const Arithmetic real(builder, to);
  const auto as_signed = [&](Value lanes) { return lanes_to_float(builder, to, from, lanes, true); };
  if (to.bits() == 64) return real.apply(Op::FAdd, as_signed(integer.apply(Op::Xor, x, INT32_MIN)), real.real(0x1p31));
  const Value low = as_signed(integer.apply(Op::And, x, 0xFFFF));
  return real.fused(Opcode::Vfmadd132ps, as_signed(integer.apply(Op::LShr, x, 16)), real.real(0x1p16), low);
}

/// Truncates to I32 or I64. What does not fit gives the most negative integer, but any bits in AVX2's long lanes,
/// which also take unsigned numbers.
Value truncate(Builder& builder, Type to, Type from, Value x) {
  if (!to.is_vector()) return builder.general(Inst(for_lanes(Opcode::Vcvttss2si, from)).a(x, from.bytes()), to.bytes());
  if (builder.is_avx512() || to.bits() == 32) {
    return across_widths(builder, for_pair(Opcode::Vcvttps2dq, to, from), to, from, x);
  }
  const Arithmetic integer(builder, to);
  const Arithmetic real(builder, to.with_element(kF64));
  const Value whole = real.apply(Op::Trunc, convert_float(builder, real.type(), from, x));
  const Value high = real.apply(Op::Floor, real.apply(Op::FMul, whole, real.real(0x1p-32)));
  const Value low = real.fused(Opcode::Vfnmadd132ps, high, real.real(0x1p32), whole);
  const Value low_bits = integer.apply(Op::Xor, real.apply(Op::FAdd, low, real.real(0x1p52)), kTwoTo52);
  const Value high_bits = integer.apply(Op::Shl, real.apply(Op::FAdd, high, real.real(0x1.8p52)), 32);
  return integer.apply(Op::Or, high_bits, low_bits);
}

/// Gives `limit` where `bound <= x`, and otherwise `value`.
Value cap(Builder& builder, Type to, Type from, Value x, double bound, std::int64_t limit, Value value) {
  const Arithmetic integer(builder, to);
  const Arithmetic real(builder, from);
  if (to.is_vector()) return integer.blend(real.compare(Op::FLe, real.real(bound), x), integer.constant(limit), value);
  const Condition is_beyond = compare_scalars(builder, Op::FLe, from, real.real(bound), x);
  return choose(builder, is_beyond, to, integer.constant(limit), value);
}

Value float_to_unsigned(Builder& builder, Type to, Type from, Value x) {
  const Arithmetic integer(builder, to);
  const Arithmetic real(builder, from);
  if (to.is_vector() && builder.is_avx512()) {
    return across_widths(builder, for_pair(Opcode::Vcvttps2udq, to, from), to, from, x);  // Overflow gives all ones.
  }
  const double range = std::ldexp(1, to.bits());
  Value value = truncate(builder, to.is_vector() ? to : kI64, from, x);
  if (to.is_vector() == (to.bits() == 32)) {
    // The upper half of the range gave just the top bit.
    const Value rest = truncate(builder, to, from, real.apply(Op::FSub, x, real.real(range / 2)));
    const Value is_upper = integer.apply(Op::AShr, value, to.bits() - 1);
    value = integer.apply(Op::Or, value, integer.apply(Op::And, rest, is_upper));
  }
  return cap(builder, to, from, x, range, -1, value);
}

Value float_to_integer(Builder& builder, Type to, Type from, Value x, bool is_signed) {
  const Arithmetic real(builder, from);
  // NaN becomes zero here, and for unsigned results so do negative numbers.
  x = is_signed ? real.blend(real.is_ordered(x), x, real.constant(0)) : real.apply(Op::FMax, real.constant(0), x);
  const double range = std::ldexp(1, is_signed ? to.bits() - 1 : to.bits());
  if (to.bits() < from.bits() && (is_signed || to.bits() < 32)) {
    if (is_signed) x = real.apply(Op::FMax, real.real(-range), x);
    x = real.apply(Op::FMin, real.real(range - 1), x);
    const Type words = to.with_element(kI32);
    return resize_lanes(builder, to, words, truncate(builder, words, from, x), true);
  }
  if (!is_signed) return float_to_unsigned(builder, to, from, x);
  if (to.is_vector() && to.bits() == 64 && !builder.is_avx512()) x = real.apply(Op::FMax, real.real(-range), x);
  return cap(builder, to, from, x, range, ir::signed_max(to), truncate(builder, to, from, x));
}

}  // namespace

Value extend_lanes(Builder& builder, Type to, Type from, Value x, bool is_signed) {
  return across_widths(builder, for_widths(is_signed ? Opcode::Vpmovsxbw : Opcode::Vpmovzxbw, from, to), to, from, x);
}

Value resize_lanes(Builder& builder, Type to, Type from, Value x, bool is_signed) {
  if (to.bits() == from.bits()) return x;
  if (to.bits() < from.bits()) return to.is_vector() ? narrow_lanes(builder, to, from, x) : x;
  return to.is_vector() ? extend_lanes(builder, to, from, x, is_signed) : extend_scalar(builder, from, x, is_signed);
}

Value convert(Builder& builder, Op op, Type to, Type from, Value x) {
  switch (op) {
    case Op::NarrowSat:
    case Op::NarrowUSat: return narrow_saturating(builder, to, from, x, op == Op::NarrowSat);
    case Op::SToF:
    case Op::UToF: return (to.is_vector() ? lanes_to_float : scalar_to_float)(builder, to, from, x, op == Op::SToF);
    case Op::FToS:
    case Op::FToU: return float_to_integer(builder, to, from, x, op == Op::FToS);
    case Op::FToSInRange: return truncate(builder, to, from, x);
    case Op::FToSmall: {
      // A NaN gives the most negative I32, whose low bits are zeros.
      const Type words = to.with_element(kI32);
      return resize_lanes(builder, to, words, truncate(builder, words, from, x), true);
    }
    case Op::FromHalf: return from_half(builder, to, from, x);
    case Op::ToHalf: return to_half(builder, to, from, x);
    case Op::FConvert: return convert_float(builder, to, from, x);
    default: return resize_lanes(builder, to, from, x, op == Op::SExt);
  }
}

}  // namespace lanewise::jit
