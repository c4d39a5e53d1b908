#pragma once

#include "ir/function.h"

namespace lanewise::vplan {

/// Whether a mask is true in all lanes because it compares one integer with constants, and leaves no gap between them:
///
///     x < 50  |  (x >= 50 & x < 75)  |  x >= 75
///
/// Its value can change only at those constants, so it is tried at each and on both sides.
bool covers_all_values(const ir::Function& function, ir::ValueId mask);

}  // namespace lanewise::vplan
