#pragma once

#include "vplan/recipes/recurrence.h"

/// What the families of scans share.
namespace lanewise::vplan {

/// One round of a scan. In each group of `2 * half` lanes, a lane of the upper half gets the last lane of the lower
/// that lies a multiple of `stride` before it, or the one `lag` before that. The other lanes get `neutral`.
ir::ValueId from_lower_half(Emitter& out, ir::ValueId vector, int half, ir::ValueId neutral, int stride = 1,
                            int lag = 0);

/// So many of those in each round, from the one of `first_half` on. Gives the latency of them all.
float price_lower_halves(Bill& bill, ir::Type type, int count, float repeats = 1, int first_half = 1);

/// What a step makes of some values that are carried together.
struct Scanned {
  std::vector<ir::Values> pieces;  // For each piece, a vector for each value.
  ir::Values carry;                // Each value after the last lane, in all lanes.
};

/// Gives the values after each lane of a piece, from those before it.
using Iteration = std::function<ir::Values(int piece, const ir::Values& before)>;

/// Does a step again in order, from `carry`, if one of a piece's `doubts` holds in an active lane.
///
/// A NaN is such a doubt: a product of many factors may underflow to 0 and meet an infinity, or overflow and meet a 0,
/// where taking one factor at a time does neither. With `keeps_nan`, a step that starts from NaNs is left as it is.
Scanned in_order_if(Step& step, const std::vector<ir::Values>& doubts, const Scanned& scanned, const ir::Values& carry,
                    const Iteration& iteration, bool keeps_nan = false);
void price_doubts(Bill& bill, int lanes, int vectors);
void price_nan_test(Bill& bill, ir::Type type, int vectors);

/// Makes it a recipe's rows, one value after another, and its next state.
void set_scanned(Step& step, RecipeId id, const Scanned& scanned);

}  // namespace lanewise::vplan
