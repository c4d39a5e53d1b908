#pragma once

#include "frontend/walk/context.h"

/// Array expressions, as far as their shapes: an element is touched only where an operand must be stored.
namespace lanewise::frontend {

const ArrayValue& lower_array(Context& context, const Expr& expr);
/// An array, or a scalar that stands for every element.
const ArrayValue& lower_operand(Context& context, const Expr& expr);

}  // namespace lanewise::frontend
