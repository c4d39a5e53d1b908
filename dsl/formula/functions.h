#pragma once

#include <string_view>

#include "dsl/formula/guard.h"

/// The built-in functions, with NumPy's types where NumPy has them.
namespace lanewise::dsl::formula {

/// For one that applies element by element.
Value call_function(Builder& build, std::string_view name, Values args, const Guard& guard);

/// Refuses a name that `call_function` does not know.
void require_function(const Builder& build, std::string_view name);
/// As in NumPy, a plain integer that lies beyond all values of the type of `clipped` is no bound, and so no error.
Value bound_for_clip(Builder& build, const Value& bound, const Value& clipped, bool is_upper);
Value call_on_whole_array(Builder& build, const ArrayRule& rule, const Value& array, Along along);

}  // namespace lanewise::dsl::formula
