#pragma once

#include "opt/history.h"
#include "opt/nests/schedule.h"

namespace lanewise::opt::nests {

/// Says in the user's names how a schedule differs from its source: the order of the loops, their tiles and fusions.
void note_changes(const Nest& nest, const Schedule& schedule, History& history);

}  // namespace lanewise::opt::nests
