#pragma once

#include "ir/function.h"

namespace lanewise::opt {

/// Where every side of an `if` ends by storing to one element, stores once after them instead, which needs no mask.
///
/// Keeps: the graph. The new values have higher ids than later ones, so the function must be copied afterwards.
void sink_stores(ir::Function& function);

}  // namespace lanewise::opt
