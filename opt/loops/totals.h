#pragma once

#include "analysis/analyses.h"

namespace lanewise::opt {

/// Whether the code after a loop cares only for the total of some of its reductions, all of which fold by `op`, so that
/// a term may move from one to another. More terms may be folded in first, as by a loop over the remainder.
///
/// Cost: two walks of the function.
bool is_only_total_used(const analysis::Analyses& analyses, analysis::LoopId loop, const ir::Values& phis, ir::Op op);

}  // namespace lanewise::opt
