#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Turns a loop over ring buffers into a loop over its runs (runs.h), each of which is a plain contiguous loop.
///
///   for i in 0..n {                            while i < n {
///     ring[(head + i) & 1023] = x[i]    =>       at = (head + i) & 1023;  end = min(n, i + 1024 - at)
///   }                                            for j in i..end { ring[at + j - i] = x[j] }
///                                                i = end
///                                              }
///
/// Keeps:   the order of the iterations.
/// Leaves:  the loop as it was too, if the rings or the loop may turn out to be short.
/// Cost:    one walk; one copy of the function if a subscript wraps.
void split_at_wraps(Kernel& kernel);

}  // namespace lanewise::opt
