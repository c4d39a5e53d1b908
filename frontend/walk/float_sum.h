#pragma once

#include "frontend/walk/context.h"

namespace lanewise::frontend {

/// The `sum` of `value` in a kernel that is not `fast`, in the order that the language defines.
ValueId float_sum(Context& context, const Expr& expr, const ArrayValue& value);

}  // namespace lanewise::frontend
