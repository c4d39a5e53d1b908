#pragma once

#include "ir/builder.h"
#include "opt/scalar/editor.h"

/// Loads that run ahead of an access, such as before its loop. They leave its bounds check behind, so each is masked
/// off wherever that check would fail.
namespace lanewise::opt {

/// Gives `load`, which is being built to stand for the kernel's `access` ahead of `loop`, a mask if it needs one.
void mask_unless_in_bounds(Kernel& kernel, ir::ValueId access, analysis::LoopId loop, ir::Builder& builder,
                           ir::Inst& load);

/// Takes away the mask of a load or store if it is always true.
void drop_true_mask(const ir::Function& function, ir::Inst& access);

/// Emits such a load, of the element `index` of the array that `access` names.
ir::ValueId emit_early_load(Editor& editor, ir::ValueId access, ir::ValueId index, bool is_in_bounds = false);

}  // namespace lanewise::opt
