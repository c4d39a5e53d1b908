#pragma once

#include "ir/builder.h"

namespace lanewise::vplan {

/// The selects that stand for a phi. In each lane that reaches it, exactly one of the `conditions` holds.
ir::ValueId merge(ir::Builder& builder, const ir::Values& conditions, const ir::Values& inputs);

}  // namespace lanewise::vplan
