#pragma once

#include <xmmintrin.h>

#include <cstdint>

namespace lanewise::runtime {

/// Until the end of the scope, this thread rounds to nearest, keeps subnormals and traps on nothing.
/// Writing the mode is slow, so a thread that is in that mode already only has it read.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    if (differs()) [[unlikely]] {
      _mm_setcsr(kDefault);
    }
  }
  ~DefaultFloatMode() {
    if (differs()) [[unlikely]] {
      _mm_setcsr(previous_);
    }
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  static constexpr std::uint32_t kDefault = _MM_MASK_MASK;

  /// The flags that record past exceptions are no part of the mode.
  bool differs() const { return (previous_ & ~_MM_EXCEPT_MASK) != kDefault; }

  const std::uint32_t previous_ = _mm_getcsr();
};

}  // namespace lanewise::runtime
