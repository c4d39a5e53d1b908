#pragma once

#include <optional>

#include "opt/nests/schedule.h"

namespace lanewise::opt::nests {

/// A place in a schedule.
struct Place {
  LoopSet open;                   // The loops around it.
  LoopSet stripped;               // The loops in one strip of which it lies, open or not.
  std::vector<Polynomial> facts;  // What their ranges say.
};

/// The range of `loop`, were it opened here. The counters of loops that it overtakes are projected away:
///
///     for col in 0..n { for row in col..n { } }   =>   for row in 0..n { for col in 0..row + 1 { } }
///
/// Nothing if its bounds cannot be rewritten so.
std::optional<Range> range_at(const Nest& nest, int loop, const Place& place);

/// A polynomial without the counters of `loops` that is at most `polynomial` in all their iterations, provided that
/// none of those which it adds to `signs` is negative. Nothing if it finds none.
std::optional<Polynomial> least_value(const Nest& nest, Polynomial polynomial, LoopSet loops,
                                      std::vector<Polynomial>& signs);

}  // namespace lanewise::opt::nests
