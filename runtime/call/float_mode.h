#pragma once

#include <xmmintrin.h>

#include <cfenv>
#include <cstdint>

namespace lanewise::runtime {

/// Rounding, flushing of subnormals, and which exceptions trap.
using FloatMode = std::uint32_t;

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

/// For compiling. It resets the x87 unit too, whose rounding mode the C library follows when it parses numbers.
class DefaultFloatScope {
 public:
  DefaultFloatScope() {
    std::fegetenv(&previous_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatScope() { std::fesetenv(&previous_); }
  DefaultFloatScope(const DefaultFloatScope&) = delete;
  DefaultFloatScope& operator=(const DefaultFloatScope&) = delete;

 private:
  std::fenv_t previous_;
};

}  // namespace lanewise::runtime
