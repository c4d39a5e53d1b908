#pragma once

#include <functional>

#include "analysis/analyses.h"
#include "ir/builder.h"

namespace lanewise::opt {

/// Emits the body of `loop` for `copies` iterations at once, from the one where its counter is `first`: one inner loop
/// for them all, and in it each instruction as often as it differs. `mapped` gives the copy of an invariant.
///
/// Needs:   no branch but loop tests and checks, inner loops whose counters are the same in every iteration, and
///          iterations that are independent.
void emit_jammed(const analysis::Analyses& analyses, analysis::LoopId loop, int copies, ir::ValueId first,
                 ir::Builder& builder, const std::function<ir::ValueId(ir::ValueId)>& mapped);

}  // namespace lanewise::opt
