#pragma once

#include "analysis/nests/directions.h"
#include "opt/nests/model.h"
#include "opt/nests/schedule.h"

namespace lanewise::opt::nests {

/// Whether some statement leaves data unused that another of its loops would use, or reuses it along two loops.
bool may_gain_by_tiles(const Nest& nest);

/// A schedule in the order of the source, but with strips where they pay.
Schedule tile(Nest& nest, analysis::NestDependences& dependences, const Model& model);

}  // namespace lanewise::opt::nests
