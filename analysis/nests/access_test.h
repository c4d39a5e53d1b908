#pragma once

#include "analysis/nests/directions.h"

namespace lanewise::analysis {

/// The ways in which two accesses may touch one element, with a direction for each of `levels`. Each use of the solver
/// takes one from `solutions_left`, and without any the answer is only less sharp.
std::vector<DirectionVector> test_accesses(Nest& nest, NestAccess first, NestAccess second,
                                           std::span<const LoopPair> levels, int& solutions_left);

}  // namespace lanewise::analysis
