#pragma once

#include "analysis/analyses.h"

/// A small counted loop that stays scalar runs several iterations for each test of its counter. That loop stops before
/// any subscript that follows the counter could leave its array, so it needs no checks of those. The loop as written
/// runs the rest, and fails where it must.
///
///     for k in a..b {                         for k in a..min(b, len(v)) step 2, while two are left {
///       total += v[k] * x[at[k]]       =>       total += v[k] * x[at[k]]                  x is still checked
///     }                                         other += v[k + 1] * x[at[k + 1]]          only in a `fast` kernel
///                                             }
namespace lanewise::vplan {

struct Unrolling {
  /// A check `subscript < limit` whose subscript moves by the same amount in each iteration.
  struct LinearCheck {
    ir::ValueId condition;
    std::int64_t slope;
  };

  int factor = 1;
  ir::SmallVector<LinearCheck> checks;
  ir::SmallVector<ir::ValueId> sums;  // The phis that each copy of the body has one of its own for.
};

/// `is_chain_bound` says that each iteration mostly waits for the last, so that only shortening that wait can help.
Unrolling choose_unrolling(const analysis::Analyses& analyses, analysis::LoopId loop, bool is_chain_bound);

}  // namespace lanewise::vplan
