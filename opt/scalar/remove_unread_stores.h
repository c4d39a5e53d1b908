#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Removes the stores to each array on the stack that nothing reads, as is left once `eliminate_loads` has found the
/// values of all its elements.
///
/// Cost:    one walk; no copy.
void remove_unread_stores(Kernel& kernel);

}  // namespace lanewise::opt
