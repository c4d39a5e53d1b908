// Schoolbook arithmetic, since a formula has few constants and they are small.

#include "dsl/formula/big_integer.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <functional>

namespace lanewise::dsl::formula {
namespace {

__extension__ using TwoLimbs = unsigned __int128;

}  // namespace

BigInteger::BigInteger(std::int64_t value) {
  limbs_.fill(value < 0 ? ~Bits{0} : 0);
  limbs_[0] = static_cast<Bits>(value);
}

BigInteger BigInteger::parse(std::string_view text) {
  int base = 10;
  if (text.starts_with("0x") || text.starts_with("0X")) base = 16;
  if (text.starts_with("0b") || text.starts_with("0B")) base = 2;
  if (base != 10) text.remove_prefix(2);
  BigInteger value;
  for (const char& character : text) {
    if (character == '_') continue;
    int digit = 0;
    std::from_chars(&character, &character + 1, digit, base);
    value = BigInteger(base) * value + BigInteger(digit);
    if (value.bit_length() > kMaxBits) break;
  }
  return value;
}

Bits BigInteger::limb(int index) const {
  if (index < 0) return 0;
  if (index < kLimbs) return limbs_[index];
  return is_negative() ? ~Bits{0} : 0;
}

int BigInteger::bit_length() const {
  const BigInteger size = magnitude();
  for (int index = kLimbs - 1; index >= 0; --index) {
    if (size.limbs_[index] != 0) return 64 * index + static_cast<int>(std::bit_width(size.limbs_[index]));
  }
  return 0;
}

bool BigInteger::fits(Type integer_type) const {
  if (is_unsigned(integer_type)) return (*this >> width_of(integer_type)).is_zero();
  return ((is_negative() ? ~*this : *this) >> (width_of(integer_type) - 1)).is_zero();
}

double BigInteger::to_double() const {
  const BigInteger size = magnitude();
  const int dropped = std::max(bit_length() - 64, 0);
  const BigInteger top = size >> dropped;
  // Any bit that is dropped breaks a tie upwards.
  const Bits sticky = (top << dropped) == size ? 0 : 1;
  const double rounded = std::ldexp(static_cast<double>(top.low_bits() | sticky), dropped);
  return is_negative() ? -rounded : rounded;
}

std::string BigInteger::text() const {
  if (bit_length() <= 64) return (is_negative() ? "-" : "") + std::to_string(magnitude().low_bits());
  std::array<char, 32> digits{};
  char* end =
      std::to_chars(digits.data(), digits.data() + digits.size(), to_double(), std::chars_format::scientific, 3).ptr;
  return {digits.data(), end};
}

BigInteger BigInteger::operator+(const BigInteger& other) const {
  BigInteger sum;
  TwoLimbs carry = 0;
  for (int index = 0; index < kLimbs; ++index) {
    carry += TwoLimbs{limbs_[index]} + other.limbs_[index];
    sum.limbs_[index] = static_cast<Bits>(carry);
    carry >>= 64;
  }
  return sum;
}

BigInteger BigInteger::operator*(const BigInteger& other) const {
  BigInteger product;
  for (int row = 0; row < kLimbs; ++row) {
    if (limbs_[row] == 0) continue;
    TwoLimbs carry = 0;
    for (int index = row; index < kLimbs; ++index) {
      carry += TwoLimbs{limbs_[row]} * other.limbs_[index - row] + product.limbs_[index];
      product.limbs_[index] = static_cast<Bits>(carry);
      carry >>= 64;
    }
  }
  return product;
}

BigInteger BigInteger::operator&(const BigInteger& other) const {
  BigInteger result;
  std::ranges::transform(limbs_, other.limbs_, result.limbs_.begin(), std::bit_and());
  return result;
}

BigInteger BigInteger::operator|(const BigInteger& other) const {
  BigInteger result;
  std::ranges::transform(limbs_, other.limbs_, result.limbs_.begin(), std::bit_or());
  return result;
}

BigInteger BigInteger::operator^(const BigInteger& other) const {
  BigInteger result;
  std::ranges::transform(limbs_, other.limbs_, result.limbs_.begin(), std::bit_xor());
  return result;
}

BigInteger BigInteger::operator<<(int count) const {
  BigInteger result;
  for (int index = 0; index < kLimbs; ++index) {
    const int from = index - count / 64;
    const TwoLimbs pair = (TwoLimbs{limb(from)} << 64) | limb(from - 1);
    result.limbs_[index] = static_cast<Bits>(pair >> (64 - count % 64));
  }
  return result;
}

BigInteger BigInteger::operator>>(int count) const {
  BigInteger result;
  for (int index = 0; index < kLimbs; ++index) {
    const int from = index + count / 64;
    const TwoLimbs pair = (TwoLimbs{limb(from + 1)} << 64) | limb(from);
    result.limbs_[index] = static_cast<Bits>(pair >> (count % 64));
  }
  return result;
}

std::strong_ordering BigInteger::operator<=>(const BigInteger& other) const {
  if (is_negative() != other.is_negative()) return other.is_negative() <=> is_negative();
  return std::lexicographical_compare_three_way(limbs_.rbegin(), limbs_.rend(), other.limbs_.rbegin(),
                                                other.limbs_.rend());
}

std::pair<BigInteger, BigInteger> BigInteger::divide(const BigInteger& divisor) const {
  const BigInteger numerator = magnitude();
  const BigInteger denominator = divisor.magnitude();
  BigInteger quotient;
  BigInteger remainder;
  for (int index = bit_length() - 1; index >= 0; --index) {
    remainder = remainder + remainder;
    if (numerator.bit(index)) remainder.limbs_[0] |= 1;
    if (remainder < denominator) continue;
    remainder = remainder - denominator;
    quotient.limbs_[index / 64] |= Bits{1} << (index % 64);
  }
  if (is_negative() != divisor.is_negative()) quotient = remainder.is_zero() ? -quotient : ~quotient;
  return {quotient, *this - quotient * divisor};
}

double BigInteger::ratio(const BigInteger& divisor) const {
  // Scaled so that the quotient has more bits than f64, and its lowest can record a remainder.
  const int scale = std::max(64 + divisor.bit_length() - bit_length(), 0);
  auto [quotient, remainder] = (magnitude() << scale).divide(divisor.magnitude());
  if (!remainder.is_zero()) quotient.limbs_[0] |= 1;
  const double size = std::ldexp(quotient.to_double(), -scale);
  return is_negative() != divisor.is_negative() ? -size : size;
}

BigInteger BigInteger::power(const BigInteger& exponent) const {
  BigInteger result(1);
  for (int index = exponent.bit_length() - 1; index >= 0; --index) {
    result = result * result;
    if (exponent.bit(index) && result.bit_length() <= kMaxBits) result = result * *this;
    if (result.bit_length() > kMaxBits) break;
  }
  return result;
}

}  // namespace lanewise::dsl::formula
