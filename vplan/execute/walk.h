#pragma once

#include "vplan/execute/step.h"

namespace lanewise::vplan {

/// Emits the recipes of a block outside the loop: the invariants, or the live-outs.
void execute_block(Step& step, PlanBlockId block);

/// Emits one step of a version from `state`, and gives the state after it. The first `count` lanes are active, or all
/// if that is none. A step that is abandoned goes to `restart`, with the state as it was.
///
/// If the version lists what was priced, this throws `ir::VerifyError` unless each recipe emits exactly that.
ir::Values execute_step(Step& step, const Version& version, const ir::Values& state, ir::ValueId count,
                        ir::Join& restart);

}  // namespace lanewise::vplan
