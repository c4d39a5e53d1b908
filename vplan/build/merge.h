#pragma once

#include "ir/builder.h"

namespace lanewise::vplan {

/// A select that keeps sums as chains of additions, which is the form that reductions and counters look for:
/// `c ? total + x : total` becomes `total + (c ? x : 0)`.
ir::ValueId blend(ir::Builder& builder, ir::ValueId condition, ir::ValueId chosen, ir::ValueId other);

/// The selects that stand for a phi. In each lane that reaches it, exactly one of the `conditions` holds.
ir::ValueId merge(ir::Builder& builder, const ir::Values& conditions, const ir::Values& inputs);

}  // namespace lanewise::vplan
