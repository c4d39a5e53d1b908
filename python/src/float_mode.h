#pragma once

#include <xmmintrin.h>

namespace lanewise::python {

/// The library shields a kernel from the thread's floating-point mode. This does the same, until the end of the scope,
/// for the conversion of its arguments and results.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    if (differs()) _mm_setcsr(_MM_MASK_MASK);
  }
  ~DefaultFloatMode() {
    if (differs()) _mm_setcsr(previous_);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  bool differs() const { return (previous_ & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK; }

  const unsigned previous_ = _mm_getcsr();
};

}  // namespace lanewise::python
