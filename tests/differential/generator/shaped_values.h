#pragma once

#include "differential/generator/draft.h"

/// Array expressions of exactly the type and shape asked for, whose operands broadcast. An empty shape gives a scalar.
///
/// As in expressions.h, each can be an operand, none reads the sign of a NaN, and those of a `fast` draft are exact.
namespace lanewise::generator {

/// One of the draft's types or type variables.
Type element_type(Draft& draft);
Type element_number_type(Draft& draft);

Text shaped_value(Draft& draft, const Type& type, const Shape& shape, int depth);

// shaped_reductions.cpp. Their operands have the depth given. In a `fast` draft their floats may be too large to
// compute with further.
Text shaped_reduction(Draft& draft, const Type& type, const Shape& shape, int depth);
/// These two need a number type, and running sums a shape that is not empty.
Text running_sums(Draft& draft, const Type& type, const Shape& shape, int depth);
Text matrix_product(Draft& draft, const Type& type, const Shape& shape, int depth);

}  // namespace lanewise::generator
