#pragma once

#include <vector>

#include "analysis/analyses.h"

namespace lanewise::opt {

/// A change to a scalar loop that lets the vectorizer do better.
struct Reshaping {
  enum class Kind : std::uint8_t {
    None,
    Interchange,  // With its one child.
    Collapse,     // With its one child, into one loop over all the rows that they cover.
    Jam,          // `copies` iterations go through its inner loops together.
    Unroll,       // `copies` iterations in a row, so that lanes from the outer loop each read a run of their row.
    Peel,         // `copies` iterations, after which the wrap-around variables follow the counter.
    Unswitch,     // One copy for each outcome of the invariant condition `value`.
    Version,      // A copy for where the invariant stride `value` is 1.
  };

  Kind kind = Kind::None;
  int copies = 1;
  ir::ValueId value = ir::ValueId::none;
  std::int32_t absorbed = -1;  // The source loop that a collapse leaves nothing of.
};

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
ir::Function reshape(const analysis::Analyses& analyses, const Reshapings& reshapings);

}  // namespace lanewise::opt
