#pragma once

#include <bit>
#include <cstdint>

namespace lanewise::jit {

enum class Bank : std::uint8_t { General, Vector, Mask };
inline constexpr int kBankCount = 3;

/// The registers of all banks share one numbering, so that a set of them is one word.
using Register = std::uint8_t;
using RegisterSet = std::uint64_t;

/// In place of a register: the value is at its home, in memory or as a constant.
inline constexpr Register kAtHome = 0xFF;

constexpr RegisterSet only(Register reg) { return RegisterSet{1} << reg; }
constexpr bool contains(RegisterSet set, Register reg) { return reg < 64 && (set & only(reg)) != 0; }
constexpr Register first_of(RegisterSet set) { return static_cast<Register>(std::countr_zero(set)); }

constexpr int log2_of(int power) { return std::countr_zero(static_cast<unsigned>(power)); }

/// The positions of a word's set bits, for a range-based `for`.
class SetBits {
 public:
  explicit constexpr SetBits(std::uint64_t bits) : bits_(bits) {}
  constexpr SetBits begin() const { return *this; }
  static constexpr SetBits end() { return SetBits(0); }
  constexpr std::uint8_t operator*() const { return first_of(bits_); }
  constexpr void operator++() { bits_ &= bits_ - 1; }
  constexpr bool operator==(const SetBits&) const = default;

 private:
  std::uint64_t bits_;
};

}  // namespace lanewise::jit
