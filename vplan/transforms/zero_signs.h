#pragma once

#include "vplan/recipes/reduction.h"

namespace lanewise::vplan {

bool is_never_negative_zero(const ir::Function& function, ir::ValueId value);

/// What a float minimum or maximum of the `terms` must do about zeros of both signs.
ZeroSign zero_sign_of(const ir::Function& function, const ir::Values& terms);

}  // namespace lanewise::vplan
