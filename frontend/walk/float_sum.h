#pragma once

#include "frontend/walk/context.h"

namespace lanewise::frontend {

/// The `sum` of `value` in a kernel that is not `fast`, in the order that the language defines.
ValueId float_sum(Context& context, const Expr& expr, const ArrayValue& value);

/// The same for one element of a sum along some axes. `part` has the last of those axes, or all of them.
ValueId sum_along_axes(Context& context, const Expr& expr, const ArrayValue& part);

}  // namespace lanewise::frontend
