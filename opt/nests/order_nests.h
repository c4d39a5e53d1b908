#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Distributes, interchanges and fuses loops, so that each nest follows the strides of its arrays and reads them as few
/// times as it can. `nests::Scheduler` has the method.
///
/// Keeps:   the order of the operations on each element and each variable, but for reductions that have none. Which of
///          several failures is reported may change.
/// Cost:    a look at each nest's strides; if they suggest a change, its dependences and one or two copies of the
///          function.
void order_nests(Kernel& kernel);

}  // namespace lanewise::opt
