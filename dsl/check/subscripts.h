#pragma once

#include "dsl/check/module.h"

/// The types of indices, slices, masks and gathers.
namespace lanewise::dsl {

/// Types the `Index` node, whose array and subscripts have been checked one by one, with `...` as `Omitted`.
/// It gives an element, a part of the array, a gather or a filter.
const Expr* apply_subscripts(Module& module, const syntax::Node& node, Exprs args);

}  // namespace lanewise::dsl
