#pragma once

#include "vplan/cost/bill.h"
#include "vplan/execute/step.h"

/// Sequences that several families share, for turning rows of masks and vectors into scalars. Each has its price.
namespace lanewise::vplan {

/// Whether any lane of a row of masks is set.
ir::ValueId any(Emitter& out, std::span<const ir::ValueId> masks);
float price_any(Bill& bill, int piece_lanes, int pieces);

/// Whether `mask` holds in any active lane.
ir::ValueId any_active(Step& step, RecipeId mask);
void price_any_active(Bill& bill, RecipeId mask);

/// A row of masks as integers of `kLanesInWord` lanes each. The next three start from these, and cost the same.
ir::Values words(Emitter& out, std::span<const ir::ValueId> masks);
ir::ValueId population(Emitter& out, std::span<const ir::ValueId> masks);
/// The number of the lowest lane that is set, or at least the number of lanes.
ir::ValueId first_lane(Emitter& out, std::span<const ir::ValueId> masks);
ir::ValueId last_lane(Emitter& out, std::span<const ir::ValueId> masks);
float price_words(Bill& bill, int piece_lanes);

/// Stores pieces side by side on the stack, and gives the address.
ir::ValueId spill(Emitter& out, std::span<const ir::ValueId> pieces);
/// The lane of a row whose number is known only at run time.
ir::ValueId lane_of(Emitter& out, std::span<const ir::ValueId> pieces, ir::ValueId lane);
float price_lane_of(Bill& bill, ir::Type type, int pieces);
ir::ValueId last_lane_of(Emitter& out, ir::ValueId vector);

/// A value of any shape in one lane.
ir::ValueId value_in_lane(Step& step, RecipeId id, ir::ValueId lane);
float price_value_in_lane(Bill& bill, RecipeId id);
/// The same in the last active lane.
ir::ValueId last_value(Step& step, RecipeId id);
float price_last_value(Bill& bill, RecipeId id);

}  // namespace lanewise::vplan
