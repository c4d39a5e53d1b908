#pragma once

#include "vplan/execute/step.h"

namespace lanewise::vplan {

/// Emit a guard or an inner loop, and the merges after it. `execute_chain` emits the blocks and regions within.
void execute_guard(Step& step, RegionId region, const std::function<void()>& execute_chain);
void execute_inner_loop(Step& step, RegionId region, const std::function<void()>& execute_chain);

}  // namespace lanewise::vplan
