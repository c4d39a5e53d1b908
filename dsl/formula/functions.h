#pragma once

#include <string_view>

#include "dsl/formula/guard.h"

/// The built-in functions, with NumPy's types where NumPy has them.
namespace lanewise::dsl::formula {

/// Whether the call is to a reduction, `cumsum` or `len`, rather than element by element.
bool takes_whole_array(std::string_view name, std::size_t argument_count);

Value call_function(Builder& build, std::string_view name, Values args, const Guard& guard);

}  // namespace lanewise::dsl::formula
