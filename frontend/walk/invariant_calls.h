#pragma once

#include "frontend/walk/carried.h"

namespace lanewise::frontend {

/// Makes, in the preheader of `loop`, the math calls whose arguments do not change in it. The builder hoists single
/// instructions, but these calls branch. When the walk reaches them in the loop, `PureCalls` has their results at hand.
void hoist_math_calls(Context& context, const Stmt& loop, const Carried& carried);

}  // namespace lanewise::frontend
