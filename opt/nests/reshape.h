#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// A variable that holds what the counter was, plus a constant, except in the first `delay` iterations.
struct WrapAround {
  int delay;
  std::int64_t offset;  // From the counter as it is now.
};
std::optional<WrapAround> as_wrap_around(const analysis::Analyses& analyses, analysis::LoopId loop, ir::ValueId phi);

using Reshapings = ir::Table<analysis::LoopId, Reshaping>;

/// At most one for each path through a nest. Empty if no loop gains by any.
Reshapings choose_reshapings(const analysis::Analyses& analyses);

/// Keeps:   the order of each pair of accesses that may meet. Which of several failures is reported may change.
/// Leaves:  the original loop behind each new one, to run the iterations that it does not.
ir::Function reshaped(Kernel& kernel, const Reshapings& reshapings);

/// Applies the reshapings that `choose_reshapings` gives, and notes them in the history.
void reshape_nests(Kernel& kernel);

}  // namespace lanewise::opt
