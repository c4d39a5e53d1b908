#pragma once

#include "analysis/nests/find_nests.h"
#include "opt/kernel.h"

namespace lanewise::opt::nests {

/// The nests of a kernel. First it loses what would keep loops out of them: branches on constants, and uses of an outer
/// loop's counter after that loop, which take its bound instead.
///
/// Cost:    that of `find_nests`, and a copy of the function if it has any of those.
std::vector<analysis::Nest> nests_of(Kernel& kernel, analysis::Neighbours neighbours);

}  // namespace lanewise::opt::nests
