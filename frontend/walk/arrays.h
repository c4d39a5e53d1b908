#pragma once

#include "frontend/walk/context.h"

/// Array expressions, as far as their shapes: no element is touched here.
namespace lanewise::frontend {

const ArrayValue& lower_array(Context& context, const Expr& expr);
/// An array, or a scalar that stands for every element.
const ArrayValue& lower_operand(Context& context, const Expr& expr);

/// Checks that the two are equal, and keeps whichever sizes are constants. An empty shape fits any.
void unify_shapes(Emitter& emit, Shape& shape, const Shape& other, dsl::Position position);

}  // namespace lanewise::frontend
