#pragma once

#include <vector>

#include "opt/accesses.h"

namespace lanewise::opt {

/// For each loop, its constant trip count if it is better written out in full, and otherwise -1.
ir::Table<analysis::LoopId, int> choose_full_unrolling(const analysis::Analyses& analyses,
                                                       const LoopAccesses& accesses);

}  // namespace lanewise::opt
