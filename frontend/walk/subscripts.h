#pragma once

#include "frontend/walk/context.h"

/// Lowers indices, slices and transposes, with their checks.
namespace lanewise::frontend {

/// An `Index` that is an array, and a `Transpose`.
const ArrayValue& lower_part(Context& context, const Expr& index);
const ArrayValue& lower_transpose(Context& context, const Expr& transpose);

/// For a scalar `Index`, once its indices are checked: where it lies in a view, or its value in any array.
Address lower_element(Context& context, const Expr& index);
ValueId load_element(Context& context, const Expr& index);

/// For an `Index` or a `Gather`: fails unless `index` is in range, and gives it as counted from the start.
ValueId checked_index(Emitter& emit, ValueId index, ValueId length, bool counts_from_end, const Expr& access);

}  // namespace lanewise::frontend
