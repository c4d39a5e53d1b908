#pragma once

#include "ir/function.h"

namespace lanewise::opt {

/// Makes finished code stoppable: each loop reads the stop flag on an edge that all its iterations take. Since the plan
/// is made by then, stoppable code has the same plan and gives the same bits.
///
///   header: i < n ? body : exit    =>    header: i < n ? poll : exit
///                                        poll:   stopped ? stop : body
///                                        stop:   fail `site` (the loop's line and column)
///
/// A loop needs no poll if its header `is_brief`, or if its trip count bounds its work to a few microseconds. A counted
/// loop so small that a poll would slow it is strip-mined, and polls between its strips.
///
/// Keeps:   every block, and the order among them.
/// Cost:    the analyses of `function`; no copy.
void add_polls(ir::Function& function, std::int64_t site);

}  // namespace lanewise::opt
