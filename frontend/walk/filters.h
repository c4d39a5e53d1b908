#pragma once

#include "frontend/walk/context.h"

/// Lowers `x[mask]`.
namespace lanewise::frontend {

/// Counts the elements that a `Filter` keeps, and copies them to scratch memory; or straight to `place`, if that is
/// given and safe. It gives where they are.
const ArrayValue& lower_filter(Context& context, const Expr& filter, const ArrayValue* place = nullptr);

}  // namespace lanewise::frontend
