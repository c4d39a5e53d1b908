#pragma once

#include "frontend/walk/context.h"

/// Every call of a `fn` is inlined.
namespace lanewise::frontend {

/// Evaluates arguments, or the right side of a statement. An array is stored, and a call gives all its results.
Bindings lower_values(Context& context, std::span<const Expr* const> values);

/// `first_argument` is given if it has been evaluated.
Values lower_call(Context& context, const Expr& call, ValueId first_argument = ValueId::none);
Values invoke(Context& context, const dsl::Function& callee, std::span<const Binding> args);

/// Lowers the body of the active function, whose parameters are bound, and leaves its results in the activation.
void lower_body(Context& context);
void lower_return(Context& context, const Stmt& stmt);

}  // namespace lanewise::frontend
