#pragma once

#include "vplan/widen/lanes.h"

namespace lanewise::vplan {

/// Emits a replicate region: `members` run as scalar code, in order, for one active lane after another.
///
/// A phi among them starts from its scalar in `lanes`. Gives the values of those phis after the last lane.
ir::Values replicate(const Widening& widening, Lanes& lanes, std::span<const ValueId> members);

/// The mask that all that a region does is under, so that it can visit only those lanes; or none.
ValueId common_mask(const Recipes& recipes, std::span<const ValueId> members);

}  // namespace lanewise::vplan
