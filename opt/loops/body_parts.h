#pragma once

#include "opt/loops/repeats.h"

namespace lanewise::opt {

/// All that a loop's body does, as the `Repeats` of one copy. Nothing unless it consists of exits, stores and the terms
/// of reductions that may be regrouped, with each access and exit in a block that always runs.
std::optional<Repeats> take_apart(const analysis::Analyses& analyses, LoopId loop);

}  // namespace lanewise::opt
