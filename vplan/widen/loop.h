#pragma once

#include <functional>

#include "vplan/cost/schedule.h"
#include "vplan/widen/lanes.h"

namespace lanewise::vplan {

/// How the scalar loop goes on after the vector code.
enum class Remainder : std::uint8_t {
  None,     // It has only its exit to take.
  Once,     // It runs whatever is left: the iteration that leaves or fails, or all that a limit refused.
  Between,  // It runs one iteration and tries the vector code again, since a limit may hold for only a stretch.
};

Remainder remainder_of(const Recipes& recipes, const SourceLoop& source, const Schedule& schedule);

/// Emits vector code that runs as many iterations as it safely can, starting where the source loop's phis are
/// `initial`, and gives their values after that. `mapped` gives the plan's value for an invariant of the source.
///
/// The stages are a masked step that aligns the accesses, the unrolled loop, and masked steps for the rest.
ir::Values widen_loop(const Widening& widening, const SourceLoop& source, const Schedule& schedule,
                      const ir::Values& initial, const std::function<ValueId(ValueId)>& mapped);

}  // namespace lanewise::vplan
