#pragma once

#include <string_view>

#include "dsl/formula/guard.h"

/// The built-in functions, with NumPy's types where NumPy has them.
namespace lanewise::dsl::formula {

/// For one that applies element by element.
Value call_function(Builder& build, std::string_view name, Values args, const Guard& guard);

Value call_on_whole_array(Builder& build, const ArrayRule& rule, const Value& array, Along along);

}  // namespace lanewise::dsl::formula
