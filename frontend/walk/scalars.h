#pragma once

#include "frontend/walk/context.h"

namespace lanewise::frontend {

ValueId lower_scalar(Context& context, const Expr& expr);

/// Where the scalar `ExprKind::Index` lies, once its indices are checked.
Address lower_element(Context& context, const Expr& index);

/// Fails unless 0 <= index < length, naming the array of `view`.
void require_index(Emitter& emit, ValueId index, ValueId length, const Expr& view);

}  // namespace lanewise::frontend
