#pragma once

#include <functional>

#include "vplan/execute/emitter.h"
#include "vplan/plan/plan.h"
#include "vplan/source_loop.h"

namespace lanewise::vplan {

/// What a plan's run-time checks allow, as unsigned numbers.
struct Limits {
  ir::ValueId iterations;
  ir::ValueId lanes = ir::ValueId::none;  // The most lanes that may run side by side; none if no check bounds them.
};

/// Evaluates the checks where the scalar loop's phis are `initial`. `live_in` gives the copy of an invariant.
/// Goes to `refused` if they allow fewer than the skeleton needs.
Limits emit_runtime_checks(const Plan& plan, const SourceLoop& source, Emitter& out, const ir::Values& initial,
                           const std::function<ir::ValueId(ir::ValueId)>& live_in, ir::Join& refused);

}  // namespace lanewise::vplan
