#pragma once

#include "analysis/analyses.h"

namespace lanewise::opt {

/// Whether a nest of two counted loops only walks over whole rows that lie end to end, so that one loop could do it.
/// `values` are all those of `outer`.
bool can_collapse(const analysis::Analyses& analyses, analysis::LoopId outer, const ir::Values& values);

}  // namespace lanewise::opt
