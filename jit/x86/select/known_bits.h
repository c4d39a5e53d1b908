#pragma once

#include "jit/x86/select/builder.h"

namespace lanewise::jit {

/// How many low bits of a general register may be set, of all its 64, going by the instructions that made it. It is
/// 7 after `movzx eax, cl; shr eax, 1`, so that no extension of that byte needs an instruction.
int significant_bits(const Builder& builder, Value value);

/// A value whose low `bits` are those of `value`, without the extensions and masks that leave them alone.
Value with_same_low_bits(const Builder& builder, Value value, int bits);

}  // namespace lanewise::jit
