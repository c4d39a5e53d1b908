#pragma once

#include "frontend/walk/context.h"

namespace lanewise::frontend {

/// An `ExprKind::Reduce` or `ExprKind::Length`.
ValueId lower_reduction(Context& context, const Expr& expr);

}  // namespace lanewise::frontend
