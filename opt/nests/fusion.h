#pragma once

#include "analysis/nests/directions.h"
#include "opt/nests/schedule.h"

namespace lanewise::opt::nests {

enum class Fusing : std::uint8_t {
  PartsOnly,  // Of one source loop.
  AnyLoops,
};

/// Joins loops over the same range, and moves what lies between them out of the way.
///
/// The parts of one source loop are joined wherever that is legal. Different loops must gain by it: they use the same
/// array, their iterations stay independent, and neither costs the other its vectors.
void fuse(Schedule& schedule, Nest& nest, analysis::NestDependences& dependences, Fusing fusing);

/// Whether two source loops side by side have the same bounds and share an array.
bool may_gain_by_fusion(const Nest& nest);

}  // namespace lanewise::opt::nests
