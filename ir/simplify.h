#pragma once

#include "ir/builder.h"

namespace lanewise::ir {

/// Folds the pure operation `inst`, which is about to be emitted, to a value with the same bits. Where there is
/// none it gives `ValueId::none`, having put a constant operand of a commuting operation last.
ValueId simplify(Builder& builder, Inst& inst);

}  // namespace lanewise::ir
