#pragma once

#include "vplan/recipes/recurrence.h"

/// What the families of scans share.
namespace lanewise::vplan {

/// One round of a scan. In each group of `2 * half` lanes, a lane of the upper half gets the last lane of the lower
/// that lies a multiple of `stride` before it. The other lanes get `neutral`.
ir::ValueId from_lower_half(Emitter& out, ir::ValueId vector, int half, ir::ValueId neutral, int stride = 1);

/// What a step makes of some values that are carried together.
struct Scanned {
  std::vector<ir::Values> pieces;  // For each piece, a vector for each value.
  ir::Values carry;                // Each value after the last lane, in all lanes.
};

/// Gives the values after each lane of a piece, from those before it.
using Iteration = std::function<ir::Values(int piece, const ir::Values& before)>;

/// A product of many factors may underflow to 0 and meet an infinity, or overflow and meet a 0, where taking one factor
/// at a time does neither. So a step that gives a NaN is done again in order, unless it started from NaNs and has no
/// way to forget them.
Scanned in_order_if_nan(Step& step, const Scanned& scanned, const ir::Values& carry, bool may_forget,
                        const Iteration& iteration);
void price_nan_test(Bill& bill, ir::Type type, int vectors);

}  // namespace lanewise::vplan
