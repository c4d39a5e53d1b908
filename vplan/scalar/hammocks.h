#pragma once

#include <optional>

#include "analysis/analyses.h"

/// A *hammock* is a branch in a loop with all that lies between it and the block where its paths meet again. It can be
/// *flattened*: every block runs, and selects take the place of the phis, so that nothing is left to mispredict.
///
///     if x[i] < pivot {              c = x[i] < pivot
///       y[low] = x[i]         =>     *(c ? &y[low] : &spare) = x[i]
///       low += 1                     low = c ? low + 1 : low
///     }
namespace lanewise::vplan {

struct Hammock {
  ir::BlockId head;
  ir::BlockId join;
  ir::SmallVector<ir::BlockId, 8> arms = {};  // The blocks between, in order.
  ir::SmallVector<ir::ArrayId> stored = {};   // One for each store in them.
  int storing_arms = 0;
};

/// Whether `block` ends in a branch whose sides are both hot, and both in `loop`.
bool branches_within(const analysis::Analyses& analyses, analysis::LoopId loop, ir::BlockId block);

/// The hammock whose head is the block at `position` among the loop's, if it is small and can be flattened: its arms
/// hold only arithmetic, loads, stores and checks.
std::optional<Hammock> find_hammock(const analysis::Analyses& analyses, analysis::LoopId loop, std::size_t position);

/// The chance that a branch on `condition` goes now this way and now that, guessed from its form. It is 0 if only
/// counters decide it. It looks through `depth` levels of `and` and `or`.
float chance_of_erratic(const analysis::Analyses& analyses, analysis::LoopId loop, ir::ValueId condition,
                        int depth = 2);

}  // namespace lanewise::vplan
