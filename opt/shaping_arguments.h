#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// The frame slots of the integers that give a nest its shape, so that its code would be much better if they were short
/// constants. In this nest they are `taps` and `channels`, but not `n`:
///
///   for i in 0..n { for t in 0..taps { y[i] += w[t] * x[i + t, 0] } }        x: f32[n + taps, channels]
///
/// One counts if it bounds an inner loop, is the stride of a subscript, or divides one.
///
/// Cost:    one walk of the loops.
ir::SmallVector<int> find_shaping_arguments(Kernel& kernel);

}  // namespace lanewise::opt
