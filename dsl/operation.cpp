#include "dsl/operation.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <type_traits>

#include "dsl/halves.h"

namespace lanewise::dsl {
namespace {

/// Holds every value of every integer type, so that most operations are exact until they wrap.
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

Wide widen(Type type, Bits bits) { return is_signed(type) ? Wide{static_cast<std::int64_t>(bits)} : Wide{bits}; }

Wide saturate(Type type, Wide value) { return std::clamp(value, widen(type, min_of(type)), widen(type, max_of(type))); }

template <class Float>
using FloatBits = std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>;

template <class Float>
Bits encode(Float value) {
  return std::bit_cast<FloatBits<Float>>(value);
}

template <class Float>
Float decode(Bits bits) {
  return std::bit_cast<Float>(static_cast<FloatBits<Float>>(bits));
}

template <class Number>
Bits to_float(Type result, Number value) {
  return result == Type::F32 ? encode(static_cast<float>(value)) : encode(static_cast<double>(value));
}

Bits convert_float(Type result, double value) {
  if (result == Type::Bool) return value != 0 ? 1 : 0;
  if (is_float(result)) return to_float(result, value);
  if (std::isnan(value)) return 0;
  return static_cast<Bits>(saturate(result, static_cast<Wide>(std::clamp(value, -0x1p65, 0x1p65))));
}

Bits convert(Type result, Type operand, Bits bits) {
  if (operand == Type::F32) return convert_float(result, decode<float>(bits));
  if (operand == Type::F64) return convert_float(result, decode<double>(bits));
  if (result == Type::Bool) return bits != 0 ? 1 : 0;
  if (!is_float(result)) return wrap(result, bits);
  return is_signed(operand) ? to_float(result, static_cast<std::int64_t>(bits)) : to_float(result, bits);
}

/// Every value of every type, exactly.
long double exact_value(Type type, Bits bits) {
  if (is_float(type)) return type == Type::F32 ? decode<float>(bits) : decode<double>(bits);
  return static_cast<long double>(widen(type, bits));
}

template <class Number>
bool compare(Op op, Number a, Number b) {
  switch (op) {
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Greater: return a > b;
    default: return a >= b;
  }
}

bool is_comparison(Op op) { return op >= Op::Equal && op <= Op::GreaterEqual; }

template <class Float>
Bits apply_to_floats(Op op, std::span<const Bits> args) {
  const Float a = decode<Float>(args[0]);
  const Float b = args.size() > 1 ? decode<Float>(args[1]) : 0;
  if (is_comparison(op)) return compare(op, a, b) ? 1 : 0;
  switch (op) {
    case Op::Add: return encode(a + b);
    case Op::Subtract: return encode(a - b);
    case Op::Multiply: return encode(a * b);
    case Op::Divide: return encode(a / b);
    case Op::Remainder: return encode(std::fmod(a, b));
    case Op::Negate: return encode(-a);
    case Op::Power: {
      Float product = a;
      for (Bits factors = 1; factors < args[1]; ++factors) product *= a;
      return encode(product);
    }
    case Op::IsNan: return std::isnan(a) ? 1 : 0;
    case Op::IsInf: return std::isinf(a) ? 1 : 0;
    case Op::IsFinite: return std::isfinite(a) ? 1 : 0;
    case Op::Min: return encode(std::min(a, b));
    case Op::Max: return encode(std::max(a, b));
    case Op::Clamp: return encode(std::min(std::max(a, b), decode<Float>(args[2])));
    case Op::Abs: return encode(std::fabs(a));
    case Op::Sqrt: return encode(std::sqrt(a));
    case Op::Fma: return encode(std::fma(a, b, decode<Float>(args[2])));
    case Op::Floor: return encode(std::floor(a));
    case Op::Ceil: return encode(std::ceil(a));
    case Op::Trunc: return encode(std::trunc(a));
    case Op::Round: return encode(std::copysign(std::isinf(a) ? a : a - std::remainder(a, Float{1}), a));
    default: return encode(std::copysign(a, b));
  }
}

Bits wrapping_power(Bits base, Bits exponent) {
  Bits product = 1;
  for (; exponent != 0; exponent >>= 1) {
    if ((exponent & 1) != 0) product *= base;
    base *= base;
  }
  return product;
}

/// The caller keeps the low bits.
Wide apply_to_integers(Op op, Type type, std::span<const Bits> args) {
  const Wide a = widen(type, args[0]);
  const Wide b = args.size() > 1 ? widen(type, args[1]) : 0;
  if (is_comparison(op)) return compare(op, a, b) ? 1 : 0;
  const int width = width_of(type);
  const int count = static_cast<int>(b & (width - 1));
  const Bits pattern = args[0] & (~Bits{0} >> (64 - width));
  const auto rounds_up = [&] { return a % b != 0 && (a < 0) != (b < 0); };
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return args[0] * args[1];
    case Op::Divide: return a / b;
    case Op::Remainder: return a % b;
    case Op::DivFloor: return a / b - (rounds_up() ? 1 : 0);
    case Op::ModFloor: return a % b + (rounds_up() ? b : 0);
    case Op::Negate: return -a;
    case Op::Power: return wrapping_power(args[0], args[1]);
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Not: return type == Type::Bool ? a ^ 1 : ~a;
    case Op::ShiftLeft: return pattern << count;
    case Op::ShiftRight: return a >> count;
    case Op::Rotl: return Wide{pattern << count} | Wide{pattern} >> (width - count);
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::Clamp: return std::min(std::max(a, b), widen(type, args[2]));
    case Op::Abs: return a < 0 ? -a : a;
    case Op::AbsDiff: return a < b ? b - a : a - b;
    case Op::Popcount: return std::popcount(pattern);
    case Op::Clz: return std::countl_zero(pattern) - (64 - width);
    case Op::Ctz: return std::min(std::countr_zero(pattern), width);
    case Op::AddSat: return saturate(type, a + b);
    case Op::SubSat: return saturate(type, a - b);
    case Op::MulHi: return static_cast<Wide>(static_cast<UnsignedWide>(a) * static_cast<UnsignedWide>(b) >> width);
    default: return (a + b + 1) >> 1;
  }
}

}  // namespace

Bits apply(Op op, Type result, Type operand, std::span<const Bits> args) {
  switch (op) {
    case Op::Where: return args[0] != 0 ? args[1] : args[2];
    case Op::Bitcast:
    case Op::Rarely: return args[0];
    case Op::RoundToF16: return encode(round_to_half(Type::F16, exact_value(operand, args[0])));
    case Op::RoundToBF16: return encode(round_to_half(Type::BF16, exact_value(operand, args[0])));
    case Op::Saturate:
      if (!is_float(operand)) return static_cast<Bits>(saturate(result, widen(operand, args[0])));
      [[fallthrough]];
    case Op::Convert:
    case Op::TruncateInRange: return convert(result, operand, args[0]);
    default: break;
  }
  if (operand == Type::F32) return apply_to_floats<float>(op, args);
  if (operand == Type::F64) return apply_to_floats<double>(op, args);
  return wrap(result, static_cast<Bits>(apply_to_integers(op, operand, args)));
}

}  // namespace lanewise::dsl
