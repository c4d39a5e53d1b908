#pragma once

#include <cfenv>

#include "runtime/process/fork_barrier.h"

namespace lanewise::runtime {

/// Shields the compiler from its host. No other thread forks, and the floating-point mode is the default one. That
/// includes the x87 unit's, whose rounding the C library follows when it parses numbers.
class CompileScope {
 public:
  CompileScope() {
    std::fegetenv(&previous_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~CompileScope() { std::fesetenv(&previous_); }
  CompileScope(const CompileScope&) = delete;
  CompileScope& operator=(const CompileScope&) = delete;

 private:
  ForkBarrier barrier_;
  std::fenv_t previous_;
};

}  // namespace lanewise::runtime
