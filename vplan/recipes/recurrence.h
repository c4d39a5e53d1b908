#pragma once

#include "vplan/recipes/behavior.h"
#include "vplan/recipes/masks.h"

/// Parts of `CarriedBehavior` that several families share.
namespace lanewise::vplan {

/// For a state that is the phi's value itself.
ir::Values start_as_scalar(Step& step, RecipeId id, ir::ValueId initial);
ir::ValueId finish_as_scalar(Step& step, RecipeId id, ir::ValueId so_far);
float no_setup_cycles(const Bill& bill, const Recipe& recipe);

/// For a state that is one vector, with the phi's value in its last lane.
ir::Values start_in_last_lane(Step& step, RecipeId id, ir::ValueId initial);
ir::ValueId finish_from_last_lane(Step& step, RecipeId id, ir::ValueId so_far);
float last_lane_setup_cycles(const Bill& bill, const Recipe& recipe);
/// In a masked step, the last lane is idle, and takes the value that `source` has in the last active one.
void carry_last_active_lane(Step& step, RecipeId id, RecipeId source);

}  // namespace lanewise::vplan
