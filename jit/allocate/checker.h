#pragma once

#include "jit/machine/function.h"

namespace lanewise::jit {

/// Proves that every operand of an allocated function receives its value on every path, or throws `ir::VerifyError`.
///
/// It runs the moves and instructions on names instead of numbers: each register and stack slot holds the set of
/// values that it is known to equal, and paths meet by intersection. It shares no analysis with the allocator.
/// Follows: the checker of regalloc2.
void check_allocation(const Function& function);

}  // namespace lanewise::jit
