#pragma once

#include <optional>
#include <vector>

#include "dsl/check/typer.h"
#include "dsl/syntax/syntax.h"

/// Calls of generic functions.
namespace lanewise::dsl {

/// The types of a generic `fn`'s variables for a call, which has an argument for each parameter. Arrays bind them
/// first, and then the widest scalars. Nothing after an error.
std::optional<std::vector<Type>> bind_type_variables(Typer& typer, const syntax::Item& callee, Position call,
                                                     Exprs args);

}  // namespace lanewise::dsl
