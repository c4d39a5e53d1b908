#pragma once

#include "vplan/recipes/masks.h"

namespace lanewise::vplan {

/// For the `vector`-th register of an interleave group: the elements of active lanes' records. None in a whole step.
ir::ValueId covered(Step& step, const Recipe& group, int vector);
/// Loading or storing all the registers of a group, under those masks.
void price_whole_vectors(Bill& bill, const Recipe& group);

}  // namespace lanewise::vplan
