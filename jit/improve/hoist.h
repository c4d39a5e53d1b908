#pragma once

#include "jit/machine/function.h"

namespace lanewise::jit {

/// Moves out of each loop the instructions that give the same result on every iteration, and merges equal ones. The
/// planner has done so for whole operations; these are steps within one, such as reducing a shift's count.
/// Closes the gaps that deleted instructions have left.
void hoist_invariants(Function& function);

}  // namespace lanewise::jit
