#pragma once

#include "dsl/check/module.h"

namespace lanewise::dsl {

/// After errors the result has no body, but still serves to check its callers.
/// `types` are those of its type variables.
const Function* check_function(Module& module, const syntax::Item& item, std::span<const Type> types = {});

/// Gives only the signature. It checks the body with `Type::Error` for each variable, which silences all that
/// depends on one.
const Function* check_generic(Module& module, const syntax::Item& item);

/// What each mention of the constant stands for.
const Expr* check_constant(Module& module, const syntax::Item& item);

}  // namespace lanewise::dsl
