#pragma once

#include "frontend/walk/context.h"

/// The reductions that pick an element.
namespace lanewise::frontend {

/// `min`, `max`, `argmin` or `argmax` of all of `value`, which is not empty. `has_no_exits` asks for a plain loop,
/// which a nest around it can be turned inside out with.
ValueId find_extreme(Context& context, const Expr& expr, const ArrayValue& value, bool has_no_exits);

}  // namespace lanewise::frontend
