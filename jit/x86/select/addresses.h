#pragma once

#include "jit/x86/select/operands.h"

namespace lanewise::jit {

/// These fold constant addends into the offset, and `address_of` a small factor into the scale:
///
///     load f32 %x, (%i + 3) * 2   is   [x + i*8 + 24]
Address origin_of(Operands& operands, ValueId base);
Address address_of(Operands& operands, const ir::Inst& access, int lane_bytes);

}  // namespace lanewise::jit
