#include "ir/evaluate.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>
#include <type_traits>

namespace lanewise::ir {
namespace {

// Wide enough for the exact result of any one operation on 64-bit lanes.
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

template <class Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>;

template <class Float>
Float decode(std::int64_t bits) {
  return std::bit_cast<Float>(static_cast<BitsOf<Float>>(bits));
}

template <class Float>
std::int64_t encode(Float value) {
  return static_cast<std::int64_t>(std::bit_cast<BitsOf<Float>>(value));
}

template <class Number>
std::int64_t round_to(Type type, Number value) {
  return type == kF32 ? encode(static_cast<float>(value)) : encode(static_cast<double>(value));
}

Wide clamp_signed(Type type, Wide value) { return std::clamp<Wide>(value, signed_min(type), signed_max(type)); }
Wide clamp_unsigned(Type type, Wide value) { return std::clamp<Wide>(value, 0, as_unsigned(type, -1)); }

/// Drops the fraction, and keeps the value beyond every lane's range if it was.
Wide truncate(double value) { return std::isnan(value) ? 0 : static_cast<Wide>(std::clamp(value, -0x1p65, 0x1p65)); }

[[noreturn]] void not_lanewise() { throw std::logic_error("only lane-wise operations can be evaluated"); }

Wide evaluate_integer(Op op, Type type, std::int64_t a, std::int64_t b) {
  const int width = type.bits();
  const std::uint64_t ua = as_unsigned(type, a);
  const std::uint64_t ub = as_unsigned(type, b);
  const int count = static_cast<int>(b & (width - 1));
  switch (op) {
    case Op::Add: return Wide{a} + b;
    case Op::Sub: return Wide{a} - b;
    case Op::Mul: return Wide{a} * b;
    case Op::SDiv: return b == 0 ? 0 : Wide{a} / b;
    case Op::UDiv: return b == 0 ? 0 : ua / ub;
    case Op::SRem: return b == 0 ? a : Wide{a} % b;
    case Op::URem: return b == 0 ? ua : ua % ub;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Not: return ~a;
    case Op::Shl: return ua << count;
    case Op::LShr: return ua >> count;
    case Op::AShr: return a >> count;
    case Op::Rotl: return count == 0 ? ua : ua << count | ua >> (width - count);
    case Op::SMin: return std::min(a, b);
    case Op::SMax: return std::max(a, b);
    case Op::UMin: return std::min(ua, ub);
    case Op::UMax: return std::max(ua, ub);
    case Op::Abs: return a < 0 ? -Wide{a} : a;
    case Op::Popcount: return std::popcount(ua);
    case Op::Clz: return std::countl_zero(ua) - (64 - width);
    case Op::Ctz: return std::min(std::countr_zero(ua), width);
    case Op::SAddSat: return clamp_signed(type, Wide{a} + b);
    case Op::UAddSat: return clamp_unsigned(type, Wide{ua} + ub);
    case Op::SSubSat: return clamp_signed(type, Wide{a} - b);
    case Op::USubSat: return clamp_unsigned(type, Wide{ua} - ub);
    case Op::SMulHi: return Wide{a} * b >> width;
    case Op::UMulHi: return static_cast<Wide>(UnsignedWide{ua} * ub >> width);
    case Op::UAvg: return (Wide{ua} + ub + 1) / 2;
    case Op::MulRound15: return (Wide{a} * b + 0x4000) >> 15;
    case Op::SMulLow32: return Wide{canonical(kI32, a)} * canonical(kI32, b);
    case Op::UMulLow32: return Wide{as_unsigned(kI32, a)} * as_unsigned(kI32, b);
    case Op::Eq: return a == b;
    case Op::Ne: return a != b;
    case Op::SLt: return a < b;
    case Op::SLe: return a <= b;
    case Op::ULt: return ua < ub;
    case Op::ULe: return ua <= ub;
    default: not_lanewise();
  }
}

template <class Float>
std::int64_t evaluate_float(Op op, std::span<const std::int64_t> args) {
  const auto a = decode<Float>(args.front());
  const auto b = decode<Float>(args.size() > 1 ? args[1] : 0);
  switch (op) {
    case Op::FAdd: return encode(a + b);
    case Op::FSub: return encode(a - b);
    case Op::FMul: return encode(a * b);
    case Op::FDiv: return encode(a / b);
    case Op::FMin: return b < a ? args[1] : args[0];
    case Op::FMax: return a < b ? args[1] : args[0];
    case Op::CopySign: return encode(std::copysign(a, b));
    case Op::Fma: return encode(std::fma(a, b, decode<Float>(args[2])));
    case Op::FNeg: return encode(-a);
    case Op::FAbs: return encode(std::fabs(a));
    case Op::Sqrt: return encode(std::sqrt(a));
    case Op::Floor: return encode(std::floor(a));
    case Op::Ceil: return encode(std::ceil(a));
    case Op::Trunc: return encode(std::trunc(a));
    case Op::Round: return encode(std::nearbyint(a));
    case Op::FEq: return a == b;
    case Op::FNe: return a != b;
    case Op::FLt: return a < b;
    case Op::FLe: return a <= b;
    default: not_lanewise();
  }
}

constexpr int kHalfSign = 0x8000;
constexpr int kHalfInfinity = 0x7C00;

float from_half(std::int64_t bits) {
  const auto size = static_cast<int>(bits & (kHalfSign - 1));
  const int exponent = std::max(size >> 10, 1);
  float value = std::ldexp(static_cast<float>(size - ((exponent - 1) << 10)), exponent - 25);
  if (size >= kHalfInfinity) value = size == kHalfInfinity ? INFINITY : NAN;
  return (bits & kHalfSign) != 0 ? -value : value;
}

int to_half(float value) {
  const int sign = std::signbit(value) ? kHalfSign : 0;
  if (std::isnan(value)) return sign | kHalfInfinity | 0x200;
  const float size = std::min(std::fabs(value), 0x1p16F);
  const int exponent = std::ilogb(std::max(size, 0x1p-14F));
  // A significand that rounds up to 2 carries into the exponent.
  return sign | (((exponent + 14) << 10) + static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent))));
}

Wide convert(Op op, Type to, Type from, std::int64_t a) {
  const auto real = [&] { return from == kF32 ? decode<float>(a) : decode<double>(a); };
  switch (op) {
    case Op::Narrow: return a;
    case Op::NarrowSat: return clamp_signed(to, a);
    case Op::NarrowUSat: return clamp_unsigned(to, a);
    case Op::SExt: return from.is_bool() ? -a : a;
    case Op::ZExt: return as_unsigned(from, a);
    case Op::SToF: return round_to(to, a);
    case Op::UToF: return round_to(to, as_unsigned(from, a));
    case Op::FToS:
    case Op::FToSInRange: return clamp_signed(to, truncate(real()));
    case Op::FToSmall: return truncate(real());
    case Op::FToU: return clamp_unsigned(to, truncate(real()));
    case Op::FromHalf: return encode(from_half(a));
    case Op::ToHalf: return to_half(decode<float>(a));
    case Op::FConvert: return round_to(to, real());
    default: not_lanewise();
  }
}

Wide evaluate_exactly(Op op, Type result, Type operand, std::span<const std::int64_t> args) {
  if (!has(op, kLanewise)) not_lanewise();
  if (op == Op::Select) return args[0] != 0 ? args[1] : args[2];
  if (op == Op::Bitcast) return args[0];
  if (op == Op::Subscript) return args[0] + Wide{args[1]} * args[2];
  if (info(op).signature == Signature::Conversion) return convert(op, result, operand, args[0]);
  if (operand == kF32) return evaluate_float<float>(op, args);
  if (operand == kF64) return evaluate_float<double>(op, args);
  return evaluate_integer(op, operand, args.front(), args.back());
}

}  // namespace

std::int64_t evaluate(Op op, Type result, Type operand, std::span<const std::int64_t> args) {
  return canonical(result, static_cast<std::int64_t>(evaluate_exactly(op, result.element(), operand.element(), args)));
}

double float_value(Type type, std::int64_t bits) {
  return type.scalar == Scalar::F32 ? decode<float>(bits) : decode<double>(bits);
}

}  // namespace lanewise::ir
