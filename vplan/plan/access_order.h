#pragma once

#include "vplan/plan/plan.h"

namespace lanewise::vplan {

/// Checks the order of a plan's accesses against its dependences, whatever moved or merged them, for steps of up to
/// `max_lanes` iterations. Throws `ir::VerifyError`.
///
/// A step does each access for all its lanes before the next, so a dependence between two iterations of one step is met
/// only if its source is done first. A replicate region runs lane by lane, and so meets all that lie within it. An
/// inner loop alternates between its accesses, and so meets none between lanes.
void verify_access_order(const Plan& plan);

}  // namespace lanewise::vplan
