#pragma once

#include "vplan/plan/plan.h"
#include "vplan/target.h"

namespace lanewise::vplan {

/// The registers that a plan's hot code wants at once.
struct Pressure {
  float vectors = 1;  // These two are for each part of a step.
  float carried = 0;  // Those of them that go on to the next step.
  float masks = 0;    // 0 where masks take vector registers, and count among those.
  float shared = 0;   // Invariants and tables, which all parts share.
};

/// From one walk backwards, at VF lanes.
Pressure count_registers(const Plan& plan, const Target& target, int vf);

}  // namespace lanewise::vplan
