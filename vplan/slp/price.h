#pragma once

#include "vplan/slp/packs.h"

namespace lanewise::vplan {

/// The cycles of one iteration: of its packs, of the scalars that are still needed, and of moving lanes between the
/// two. As for a plan, that is its work or its longest carried chain, whichever takes longer. Infinite if it cannot be
/// emitted.
float price_packing(const Packing& packing, Prices& prices);

}  // namespace lanewise::vplan
