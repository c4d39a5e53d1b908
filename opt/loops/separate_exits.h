#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Gives a test of the counter a branch of its own, where it shares an exit with other tests. The loop may then have a
/// trip count, and lanes that run it side by side agree on that test.
///
///   if owed <= 0 || count >= limit { break }    =>    if count >= limit { break };  if owed <= 0 { break }
///
/// Cost:    a look at each exit; one copy of the function if any is separated.
void separate_exits(Kernel& kernel);

}  // namespace lanewise::opt
