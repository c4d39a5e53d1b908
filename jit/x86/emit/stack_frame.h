#pragma once

#include "jit/machine/function.h"
#include "jit/x86/emit/assembler.h"

namespace lanewise::jit {

/// The prologue and the epilogue. A function that needs no stack has neither.
class StackFrame {
 public:
  StackFrame(const Function& function, Assembler& assembler);

  void enter() const;
  void leave() const;
  /// Other code may use SSE instructions, which run slowly while the upper halves of registers are in use.
  void clear_upper_halves() const;

 private:
  const Function& function_;
  Assembler& assembler_;
  RegisterSet saved_;
  bool realigns_;  // The old stack pointer is then kept just past the function's own bytes.
  bool uses_wide_vectors_ = false;
  std::int32_t own_bytes_;
  std::int32_t size_;
};

}  // namespace lanewise::jit
