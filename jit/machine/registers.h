#pragma once

#include <bit>
#include <cstdint>

namespace lanewise::jit {

enum class Bank : std::uint8_t { General, Vector, Mask };
inline constexpr int kBankCount = 3;

/// The registers of all banks share one numbering, so that a set of them is one word.
using Register = std::uint8_t;
using RegisterSet = std::uint64_t;

inline constexpr Register kRax = 0, kRcx = 1, kRdx = 2, kRbx = 3, kRsp = 4, kRsi = 6, kRdi = 7, kR8 = 8, kR9 = 9;
inline constexpr Register kFirstVector = 16;
inline constexpr Register kFirstMask = 48;
inline constexpr Register kRegisterCount = 56;
/// In place of a register: the value is at its home, in memory or as a constant.
inline constexpr Register kAtHome = 0xFF;

constexpr RegisterSet only(Register reg) { return RegisterSet{1} << reg; }
constexpr bool contains(RegisterSet set, Register reg) { return reg < kRegisterCount && (set & only(reg)) != 0; }
constexpr Register first_of(RegisterSet set) { return static_cast<Register>(std::countr_zero(set)); }
constexpr Bank bank_of(Register reg) {
  if (reg < kFirstVector) return Bank::General;
  return reg < kFirstMask ? Bank::Vector : Bank::Mask;
}
inline constexpr RegisterSet kBanks[] = {0xFFFF, RegisterSet{0xFFFFFFFF} << kFirstVector,
                                         RegisterSet{0xFF} << kFirstMask};
constexpr RegisterSet registers_of(Bank bank) { return kBanks[static_cast<int>(bank)]; }

/// xmm16 to xmm31, which only EVEX can name.
inline constexpr RegisterSet kHighVectors = RegisterSet{0xFFFF} << (kFirstVector + 16);
/// rbx, rbp and r12 to r15.
inline constexpr RegisterSet kCalleeSaved = 0xF028;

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
