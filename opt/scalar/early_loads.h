#pragma once

#include "ir/builder.h"
#include "opt/kernel.h"

/// Loads that run ahead of a loop for an access inside it. They leave its bounds check behind, so each is masked off
/// wherever that check would fail.
namespace lanewise::opt {

/// Gives `load`, which is being built to stand for the kernel's `access` ahead of `loop`, a mask if it needs one.
void mask_unless_in_bounds(Kernel& kernel, ir::ValueId access, analysis::LoopId loop, ir::Builder& builder,
                           ir::Inst& load);

/// Emits such a load, of the element `index` of the array at `base`.
ir::ValueId emit_early_load(Kernel& kernel, ir::ValueId access, analysis::LoopId loop, ir::Builder& builder,
                            ir::ValueId base, ir::ValueId index);

}  // namespace lanewise::opt
