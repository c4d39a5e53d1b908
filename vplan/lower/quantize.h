#pragma once

#include "ir/builder.h"

namespace lanewise::vplan {

/// An `ftos` or `ftou` to lanes of 8 or 16 bits, clamped only on the sides where the float may be out of range.
ir::ValueId quantize(ir::Builder& builder, const ir::Inst& conversion);

}  // namespace lanewise::vplan
