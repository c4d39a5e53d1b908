#pragma once

#include "jit/allocate/parallel_copy.h"
#include "jit/allocate/tracker.h"

namespace lanewise::jit {

/// Allocates the tracker's current block, up to its terminator. For each instruction in turn, it moves values out of
/// the registers that this clobbers, brings in the sources or reads one from memory, frees those that die, and places
/// the result.
void allocate_instructions(Function& function, const Liveness& liveness, Tracker& tracker, ParallelCopy& copies);

}  // namespace lanewise::jit
