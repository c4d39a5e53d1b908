#pragma once

#include <xmmintrin.h>

#include <cstdint>

namespace lanewise::jit {

/// MXCSR.
using FloatMode = std::uint32_t;
inline constexpr FloatMode kDefaultFloatMode = _MM_MASK_MASK;

inline FloatMode float_mode() { return _mm_getcsr(); }
inline void set_float_mode(FloatMode mode) { _mm_setcsr(mode); }
/// The flags that record past exceptions are no part of the mode.
inline bool is_default(FloatMode mode) { return (mode & ~_MM_EXCEPT_MASK) == kDefaultFloatMode; }

/// The System V ABI passes integers and floats in two separate rows of registers, and a callee ignores those that it
/// does not take. So one signature that fills both rows, and reads both result registers, can call every `extern fn`.
struct ResultRegisters {
  std::uint64_t integer;
  double floating;
};
using AnyFunction = ResultRegisters (*)(std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t,
                                        std::uint64_t, double, double, double, double, double, double, double, double);

}  // namespace lanewise::jit
