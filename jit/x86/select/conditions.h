#pragma once

#include "jit/x86/select/operands.h"

namespace lanewise::jit {

/// Whether the instructions for `inst` leave its result in the flags.
bool sets_flags(const ir::Inst& inst);
/// Whether to set the flags afresh where a condition is used, rather than keep it in a register.
bool fuses(const ir::Function& function, ValueId condition, ir::BlockId user);

/// These set the flags, and give the condition under which the Bool is true.
Condition set_flags(Operands& operands, ValueId condition, ir::BlockId user);
Condition evaluate_into_flags(Operands& operands, const ir::Inst& inst);

}  // namespace lanewise::jit
