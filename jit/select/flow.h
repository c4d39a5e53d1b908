#pragma once

#include <vector>

#include "ir/function.h"
#include "jit/machine/function.h"

namespace lanewise::jit {

/// What a machine block stands for.
struct BlockSource {
  ir::BlockId block;  // For an edge, where it starts.
  bool is_edge = false;
};

/// Fills in the blocks and loops of `machine`, without instructions: drops what cannot be reached, splits critical
/// edges, and orders the blocks so that each loop's are together.
std::vector<BlockSource> build_flow(const ir::Function& function, Function& machine);

}  // namespace lanewise::jit
