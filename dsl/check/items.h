#pragma once

#include "dsl/check/module.h"

namespace lanewise::dsl {

/// After errors the result has no body, but still serves to check its callers.
const Function* check_function(Module& module, const syntax::Item& item);

/// What each mention of the constant stands for.
const Expr* check_constant(Module& module, const syntax::Item& item);

}  // namespace lanewise::dsl
