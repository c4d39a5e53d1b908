#pragma once

#include "jit/machine/function.h"

namespace lanewise::jit {

/// Gives every operand a register, or reads it from its home, and adds the moves that this takes.
///
/// One forward walk keeps track of what each register holds. On entering a loop it chooses the values that will stay
/// in registers throughout, by their uses weighted by depth; elsewhere it evicts what is needed last. Where paths
/// meet, the hottest decides and the others adapt, so cold paths pay for their own spills.
///
/// Follows: Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs", and Braun, Mallon and
/// Hack, "Preference-Guided Register Assignment", merged into one pass.
void allocate_registers(Function& function);

}  // namespace lanewise::jit
