#pragma once

#include "jit/machine/function.h"

namespace lanewise::jit {

/// Merges an instruction into its only user: loads into memory operands and embedded broadcasts, an update of memory
/// into its store, operations into the blends that choose them, comparisons into the `and` or `not` of their masks, and
/// logic into `vpternlog`. Whatever is then unused becomes `Opcode::Deleted`.
void combine(Function& function);

}  // namespace lanewise::jit
