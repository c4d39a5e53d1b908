#pragma once

#include "opt/kernel.h"

namespace lanewise::opt {

/// Makes the code after some loops read their values only through phis (loop-closed SSA). A `Copier` may then copy
/// such a loop several times, whatever its exits, since the phis merge what the copies computed.
///
///   loop { i = ..;  if found { break } }    =>    loop { i = ..;  if found { break } }
///   use i                                         j = phi(i, i);  use j
///
/// Needs:   that none of the loops lies in another, and a copy afterwards: the phis' ids are out of program order.
/// Keeps:   the graph and the analyses, which know nothing of the new phis.
/// Cost:    one walk.
void add_exit_phis(Kernel& kernel, std::span<const analysis::LoopId> loops);

}  // namespace lanewise::opt
