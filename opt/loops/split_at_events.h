#pragma once

#include <functional>

#include "opt/kernel.h"

namespace lanewise::opt {

/// Gives the quiet iterations (quiet_paths.h) of a loop that cannot be vectorized a loop of their own, which can. It is
/// a search for the next event, after which a *burst* of iterations runs as written.
///
///   for i in 0..n {                             while i < n {
///     if d[i] < best[k - 1] { insert }    =>      while i < n && !(d[i] < best[k - 1]) { i += 1 }
///   }                                             for a burst of iterations { as written }
///                                               }
///
/// Nothing tells whether events will be rare. So a burst doubles after a short search and shrinks after a long one,
/// and where events are frequent the loop soon runs as written nearly all of the time.
///
/// Keeps:   every effect, and their order.
/// Cost:    a bounded walk of each loop that `stays_scalar`; two copies of the function if any is split, which it says.
bool split_at_events(Kernel& kernel, const std::function<bool(analysis::LoopId)>& stays_scalar);

}  // namespace lanewise::opt
