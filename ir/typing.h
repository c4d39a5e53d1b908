#pragma once

#include "ir/function.h"

namespace lanewise::ir {

/// Whether `inst`'s type, operands and immediate are as ops.def describes. Its operands must exist.
bool is_well_typed(const Function& function, const Inst& inst);

}  // namespace lanewise::ir
