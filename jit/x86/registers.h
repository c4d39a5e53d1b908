#pragma once

#include "jit/machine/registers.h"

namespace lanewise::jit {

inline constexpr Register kRax = 0, kRcx = 1, kRdx = 2, kRbx = 3, kRsp = 4, kRsi = 6, kRdi = 7, kR8 = 8, kR9 = 9;
inline constexpr Register kStackPointer = kRsp;
inline constexpr Register kFirstVector = 16;
inline constexpr Register kFirstMask = 48;
inline constexpr Register kRegisterCount = 56;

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

}  // namespace lanewise::jit
