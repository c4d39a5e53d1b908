#pragma once

#include "jit/machine/function.h"

/// What instructions demand of their operands' registers. Each architecture defines these for the allocator.
namespace lanewise::jit {

/// Holds the frame throughout, so that arguments need never be spilled.
inline Register frame_register(const Function& function);

/// The registers that the encoding of `inst` can name.
inline RegisterSet encodable(const Inst& inst);
/// Those that some encodings cannot, and so are the place for a value that is in the way of one.
inline RegisterSet hard_to_encode();
/// Those that may hold the index of an address.
inline RegisterSet index_registers();

/// The registers that `inst` destroys, whatever its operands.
inline RegisterSet clobbers(const Inst& inst);
/// Where an instruction with clobbers leaves its result.
Register fixed_result(const Inst& inst, Bank bank);

/// Exchanges two of the operands tied, A and B, if some form of the instruction then gives the same result.
bool commute(Inst& inst, Slot first, Slot second);
/// Whether `untie` can rewrite `inst` in a form whose result may go in any register.
inline bool can_untie(const Inst& inst);
void untie(Inst& inst);

}  // namespace lanewise::jit

#include "jit/x86/constraints.h"
