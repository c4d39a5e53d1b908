#include "dsl/halves.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lanewise::dsl {
namespace {

// Scaled by 2^-112, an f16 has the same exponent field as an f32, even if it is subnormal, and 13 bits fewer.
constexpr float kScale = 0x1p-112F;
constexpr int kDroppedBits = 13;
constexpr std::uint16_t kSign = 0x8000;
constexpr std::uint16_t kInfinity = 0x7C00;
constexpr std::uint16_t kNan = 0x7E00;

}  // namespace

float largest_half(Type half) { return half == Type::F16 ? 0x1.FFCp15F : 0x1.FEp127F; }

float round_to_half(Type half, long double value) {
  if (!std::isfinite(value) || value == 0) return static_cast<float>(value);
  const int fraction_bits = half == Type::F16 ? 10 : 7;
  const int least_exponent = half == Type::F16 ? -14 : -126;
  const long double unit = std::ldexp(1.0L, std::max(std::ilogb(value), least_exponent) - fraction_bits);
  const long double size = std::fabs(value - std::remainder(value, unit));
  return std::copysign(size > largest_half(half) ? INFINITY : static_cast<float>(size), value < 0 ? -1.0F : 1.0F);
}

std::uint16_t pack_half(Type half, float value) {
  if (half == Type::BF16) return std::bit_cast<std::uint32_t>(std::isnan(value) ? NAN : value) >> 16;
  const std::uint16_t sign = std::signbit(value) ? kSign : 0;
  if (!std::isfinite(value)) return sign | (std::isnan(value) ? kNan : kInfinity);
  return sign | std::bit_cast<std::uint32_t>(std::fabs(value) * kScale) >> kDroppedBits;
}

float unpack_half(Type half, std::uint16_t bits) {
  if (half == Type::BF16) return std::bit_cast<float>(std::uint32_t{bits} << 16);
  const std::uint32_t size = bits & ~kSign;
  float value = std::bit_cast<float>(size << kDroppedBits) / kScale;
  if (size >= kInfinity) value = size == kInfinity ? INFINITY : NAN;
  return (bits & kSign) != 0 ? -value : value;
}

}  // namespace lanewise::dsl
