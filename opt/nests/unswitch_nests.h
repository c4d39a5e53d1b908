#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Takes a branch that decides whether an inner loop runs out of all the loops that do not change its condition. Each
/// copy of the nest is then plain enough to reorder.
///
///   for i in 0..m { if flag { for j in 0..n { .. } } }   =>   if flag { for i in 0..m { for j in 0..n { .. } } }
///
/// Cost:    a look at the way to each inner loop; one copy of the function if a nest is unswitched, which doubles it.
void unswitch_nests(Kernel& kernel);

}  // namespace lanewise::opt
