#pragma once

#include "analysis/analyses.h"

/// Stores that reach every element of an array.
namespace lanewise::analysis {

/// The loops, outermost first, in which an access names each element of its array exactly once; or none. Each but the
/// first runs in every iteration of the one before.
ir::SmallVector<LoopId> sweep_of(const Analyses& analyses, ir::ValueId access);

/// Whether every path that returns writes all elements of an array, each before it is read. No other array may share
/// its memory.
bool is_overwritten(const Analyses& analyses, ir::ArrayId array);

}  // namespace lanewise::analysis
