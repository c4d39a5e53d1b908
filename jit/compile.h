#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/function.h"
#include "jit/code.h"
#include "jit/target.h"

namespace lanewise::jit {

struct Options {
  /// Check the register allocation and every encoding, and throw `ir::VerifyError`. Never changes the code.
  bool verify = false;
};

/// Translates a plan's code. Throws `MapError`, or `std::length_error` if the stack frame would be too large.
Code compile(const ir::Function& function, const Target& target, const Options& options = {});

/// A label, an instruction or a constant, in Intel syntax. Labels start in the first column.
struct AssemblyLine {
  std::string text;
  std::uint32_t source_line = 0;  // 0 if none.
};

/// What `compile` would make, as text that holds no absolute address.
std::vector<AssemblyLine> assembly(const ir::Function& function, const Target& target, const Options& options = {});

}  // namespace lanewise::jit
