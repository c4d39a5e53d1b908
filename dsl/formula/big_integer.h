#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "dsl/type.h"

namespace lanewise::dsl::formula {

/// Stands in for Python's `int`. It is a two's complement number, wide enough that no operation on values of up to
/// `kMaxBits` overflows. The caller refuses results that are larger.
class BigInteger {
 public:
  /// As far as f64 reaches.
  static constexpr int kMaxBits = 1024;

  BigInteger() = default;
  explicit BigInteger(std::int64_t value);
  /// An integer token. It stops early at a value of more than `kMaxBits`.
  static BigInteger parse(std::string_view text);

  bool is_zero() const { return *this == BigInteger(); }
  bool is_negative() const { return bit(kLimbs * 64 - 1); }
  /// Of the absolute value.
  int bit_length() const;
  bool fits(Type integer_type) const;
  Bits low_bits() const { return limbs_[0]; }
  /// The nearest, ties to even.
  double to_double() const;
  /// For messages: all the digits if it fits 64 bits, and otherwise the leading ones.
  std::string text() const;

  BigInteger operator-() const { return ~*this + BigInteger(1); }
  BigInteger operator~() const { return *this ^ BigInteger(-1); }
  BigInteger operator+(const BigInteger& other) const;
  BigInteger operator-(const BigInteger& other) const { return *this + -other; }
  BigInteger operator*(const BigInteger& other) const;
  BigInteger operator&(const BigInteger& other) const;
  BigInteger operator|(const BigInteger& other) const;
  BigInteger operator^(const BigInteger& other) const;
  BigInteger operator<<(int count) const;
  BigInteger operator>>(int count) const;
  bool operator==(const BigInteger& other) const = default;
  std::strong_ordering operator<=>(const BigInteger& other) const;

  /// The quotient rounded down, and the remainder. `divisor` is not zero.
  std::pair<BigInteger, BigInteger> divide(const BigInteger& divisor) const;
  /// The exact quotient, rounded once. `divisor` is not zero.
  double ratio(const BigInteger& divisor) const;
  /// `exponent` is not negative. It stops early at a value of more than `kMaxBits`.
  BigInteger power(const BigInteger& exponent) const;

 private:
  static constexpr int kLimbs = 2 * kMaxBits / 64 + 1;

  BigInteger magnitude() const { return is_negative() ? -*this : *this; }
  bool bit(int index) const { return ((limbs_[index / 64] >> (index % 64)) & 1) != 0; }
  /// Zeros lie below the number, and copies of its sign above it.
  Bits limb(int index) const;

  std::array<Bits, kLimbs> limbs_{};  // The lowest first.
};

}  // namespace lanewise::dsl::formula
