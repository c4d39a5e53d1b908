#pragma once

#include "jit/host.h"

namespace lanewise::runtime {

/// Until the end of the scope, this thread rounds to nearest, keeps subnormals and traps on nothing.
/// Writing the mode is slow, so a thread that is in that mode already only has it read.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    if (!jit::is_default(previous_)) [[unlikely]] {
      jit::set_float_mode(jit::kDefaultFloatMode);
    }
  }
  ~DefaultFloatMode() {
    if (!jit::is_default(previous_)) [[unlikely]] {
      jit::set_float_mode(previous_);
    }
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
  const jit::FloatMode previous_ = jit::float_mode();
};

}  // namespace lanewise::runtime
