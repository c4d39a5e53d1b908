#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// A variable that holds what the counter was, plus a constant, except in the first `delay` iterations.
struct WrapAround {
  int delay;
  std::int64_t offset;  // From the counter as it is now.
};
std::optional<WrapAround> as_wrap_around(const analysis::Analyses& analyses, analysis::LoopId loop, ir::ValueId phi);

struct LoopReshaping {
  analysis::LoopId loop;
  Reshaping reshaping;
};

/// Applies reshapings that were proposed, in the order of their loops, and notes them in the history.
///
/// Keeps:   the order of each pair of accesses that may meet. Which of several failures is reported may change.
/// Leaves:  the original loop behind each new one, to run the iterations that it does not.
/// Cost:    one copy of the function, if there are any.
void reshape(Kernel& kernel, std::span<const LoopReshaping> reshapings);

/// A function to price, which holds only `nest`, with `trial` applied to it or to a loop in it.
ir::Function reshaped_nest(Kernel& kernel, analysis::LoopId nest, const LoopReshaping& trial);

}  // namespace lanewise::opt
