#pragma once

#include "opt/copier.h"
#include "opt/threads/independence.h"

namespace lanewise::opt::threads {

/// Emits the number of iterations of a loop that has this guard, as an unsigned I64.
ValueId emit_trip_count(ir::Builder& builder, Copier& copier, const analysis::Guard& guard);

/// Emits the value that a counter of `source` has after so many iterations.
ValueId counter_after(ir::Builder& builder, Copier& copier, const ir::Function& source, const Counter& counter,
                      ValueId iterations);

/// Emits, ahead of `loop`, a guess at the scalar operations in one of its iterations. It lies from 1 to 2^30.
ValueId emit_work_estimate(ir::Builder& builder, Copier& copier, const analysis::Analyses& analyses, LoopId loop);

}  // namespace lanewise::opt::threads
