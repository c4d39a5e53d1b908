#pragma once

#include "ir/function.h"

namespace lanewise::opt {

/// Makes finished code stoppable: each loop reads the stop flag before it goes round. Since the plan is made by then,
/// stoppable code has the same plan and gives the same bits.
///
///   latch: ...               latch:  ...
///     jump header      =>      branch stopped, stop, resume
///                            stop:   fail `site` (the loop's line and column)
///                            resume: jump header
///
/// A loop needs no poll if its header `is_brief`, or if its trip count bounds its work to a few microseconds.
///
/// Keeps:   every value and block; the new blocks follow their latch in `order`.
/// Cost:    the analyses of `function`; no copy.
void add_polls(ir::Function& function, std::int64_t site);

}  // namespace lanewise::opt
