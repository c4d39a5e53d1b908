#include "cli/arrays/half.h"

#include <algorithm>
#include <cmath>

namespace lanewise::cli {

std::uint16_t encode_half(double value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int infinity = (2 * bias + 1) << fraction_bits;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return static_cast<std::uint16_t>(sign | infinity | 1 << (fraction_bits - 1));

  const int exponent = std::max(std::ilogb(value), 1 - bias);
  if (exponent > bias) return static_cast<std::uint16_t>(sign | infinity);
  const auto significand = static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
  // The significand's leading bit, and any carry from rounding, add to the exponent.
  return static_cast<std::uint16_t>(sign | (((exponent + bias - 1) << fraction_bits) + significand));
}

float decode_f16(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 ? -magnitude : magnitude;
}

}  // namespace lanewise::cli
