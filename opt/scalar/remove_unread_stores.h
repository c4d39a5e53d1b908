#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Removes the stores to each scratch array that nothing reads, as is left once `eliminate_loads` has found the values
/// of all its elements. One on the heap is then not allocated.
///
/// Cost:    one walk, and one copy of the function if an allocation goes.
void remove_unread_stores(Kernel& kernel);

}  // namespace lanewise::opt
