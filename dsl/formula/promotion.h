#pragma once

#include "dsl/formula/value.h"

/// NumPy 2's rules for the type in which an operation computes (NEP 50). No rule looks at a value.
namespace lanewise::dsl::formula {

/// As `numpy.result_type`. A weak value takes the others' type, unless it is of a higher kind than they are.
Type common_type(Values values);
Type common_type(const Value& a, const Value& b);

/// The type of a function that only takes floats. It is f32 where NumPy's would be float16.
Type float_type(Values values);

}  // namespace lanewise::dsl::formula
