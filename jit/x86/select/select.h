#pragma once

#include "ir/function.h"
#include "jit/machine/function.h"
#include "jit/x86/target.h"

namespace lanewise::jit {

/// Translates each instruction by itself, in the plan's order, looking through its operands for addressing modes,
/// conditions and signs. What that leaves unused, and what can still be merged, is for `combine`.
Function select_instructions(const ir::Function& function, const Target& target);

}  // namespace lanewise::jit
