#pragma once

#include "jit/allocate/liveness.h"
#include "jit/machine/function.h"

namespace lanewise::jit {

/// Gives each spilled value its place on the stack. Values that stay within one block take turns.
void assign_stack_slots(Function& function, const Liveness& liveness);

}  // namespace lanewise::jit
