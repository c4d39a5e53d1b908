#pragma once

#include "frontend/walk/context.h"

namespace lanewise::frontend {

/// Ends the current block. Unless `always_split`, a cheap `&&` or `||` takes a single branch.
void branch_on(Context& context, const Expr& condition, ir::BlockId if_true, ir::BlockId if_false,
               bool always_split = false);

/// The value of a chain of `&&` or of `||`.
ValueId lower_logical(Context& context, const Expr& expr);
/// The value of a chain of `?:`.
ValueId lower_conditional(Context& context, const Expr& expr);
void lower_if(Context& context, const Stmt& stmt);

}  // namespace lanewise::frontend
