#pragma once

#include "frontend/walk/context.h"

namespace lanewise::frontend {

ValueId lower_scalar(Context& context, const Expr& expr);

}  // namespace lanewise::frontend
