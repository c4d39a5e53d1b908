#pragma once

#include <xmmintrin.h>

#include <cstdint>

namespace lanewise::runtime {

/// Rounding, flushing of subnormals, and which exceptions trap.
using FloatMode = std::uint32_t;

inline constexpr FloatMode kDefaultFloatMode = 0x1F80;

inline FloatMode current_float_mode() { return _mm_getcsr(); }

/// Puts this thread in `mode` until the end of the scope.
class FloatModeScope {
 public:
  explicit FloatModeScope(FloatMode mode) : previous_(current_float_mode()) { _mm_setcsr(mode); }
  ~FloatModeScope() { _mm_setcsr(previous_); }
  FloatModeScope(const FloatModeScope&) = delete;
  FloatModeScope& operator=(const FloatModeScope&) = delete;

 private:
  FloatMode previous_;
};

}  // namespace lanewise::runtime
