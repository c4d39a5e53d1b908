#pragma once

#include <functional>

#include "vplan/execute/emitter.h"
#include "vplan/plan/plan.h"
#include "vplan/source_loop.h"

namespace lanewise::vplan {

/// Emits a complete plan: vector code that runs as many iterations as it safely can, starting where the scalar loop's
/// phis are `initial`. It gives their values after that. `live_in` gives the copy of an invariant of the scalar loop.
/// If the run-time checks allow it none, the values are what `if_refused` gives, which may emit code.
///
/// It only translates, by the skeleton and the recipes, and has no target to ask.
ir::Values execute(const Plan& plan, const SourceLoop& source, Emitter& out, const ir::Values& initial,
                   const std::function<ir::ValueId(ir::ValueId)>& live_in,
                   const std::function<ir::Values()>& if_refused);

}  // namespace lanewise::vplan
