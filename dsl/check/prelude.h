#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dsl/tree.h"

/// The math functions, written in the language itself. An item is parsed and checked on its first use in the
/// process, and then kept. Thread-safe.
namespace lanewise::dsl {

/// Null if there is none, or it has errors.
const Function* prelude_function(std::string_view name, Type type);

/// Checks every item afresh, a generic one for both floats, and renders what is wrong.
std::vector<std::string> prelude_errors();

}  // namespace lanewise::dsl
