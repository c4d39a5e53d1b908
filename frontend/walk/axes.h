#pragma once

#include "frontend/walk/context.h"

/// Operations along some axes of an array. Each becomes a plain nest, whose order is the optimizer's to choose.
namespace lanewise::frontend {

/// A `Reduce` that is an array.
const ArrayValue& lower_along_axes(Context& context, const Expr& reduce);
const ArrayValue& lower_running_sum(Context& context, const Expr& running_sum);

/// A `MatrixProduct` that is an array.
const ArrayValue& lower_matrix_product(Context& context, const Expr& product);
/// The products that any `MatrixProduct` adds up, along their last axis. They have its two factors as operands.
const ArrayValue& lower_products(Context& context, const Expr& product);

/// One element of a `Reduced` or `Summed` value: the reduction of one part of its operand, written out in the loops
/// that need it.
ValueId reduce_at(Context& context, const ArrayValue& reduced, std::span<const ValueId> indices);

}  // namespace lanewise::frontend
