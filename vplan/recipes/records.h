#pragma once

#include "vplan/execute/emitter.h"
#include "vplan/slp/tree.h"

namespace lanewise::vplan {

/// A `PermuteFields` recipe's `imm` has this many bits for each field: the field that it takes.
inline constexpr int kBitsPerField = 3;

ir::ValueId emit_alternation(Emitter& out, const Alternation& alternation, ir::ValueId a, ir::ValueId b);

}  // namespace lanewise::vplan
