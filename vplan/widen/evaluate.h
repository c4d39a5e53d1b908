#pragma once

#include <functional>

#include "vplan/lower/lowering.h"

namespace lanewise::vplan {

/// Emits a pure expression of `function` as scalar code. `leaf` gives the value of whatever it knows, and otherwise
/// none.
ir::ValueId evaluate(const ir::Function& function, ir::ValueId value, Lowering& lowering,
                     const std::function<ir::ValueId(ir::ValueId)>& leaf);

}  // namespace lanewise::vplan
