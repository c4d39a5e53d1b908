#pragma once

#include "frontend/walk/context.h"

namespace lanewise::frontend {

/// A `Length`, or a `Reduce` or `MatrixProduct` that is a scalar.
ValueId lower_reduction(Context& context, const Expr& expr);

/// Reduces all of `given` as the `Reduce` or `MatrixProduct` does, which may be an array with many such parts.
ValueId reduce_all(Context& context, const Expr& expr, const ArrayValue& given);

/// Fails if `size` is 0, where `reduce` has no value for that.
void require_elements(Emitter& emit, const Expr& reduce, ValueId size);
bool may_find_only_nans(const Expr& expr);

const ArrayValue& with_nan_as(Context& context, const ArrayValue& value, double stand_in);

}  // namespace lanewise::frontend
