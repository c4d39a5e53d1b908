#include "ir/flow.h"

namespace lanewise::ir {

Table<BlockId, std::uint32_t> block_positions(const Function& function) {
  Table<BlockId, std::uint32_t> positions(function.blocks.size(), kNotInOrder);
  std::uint32_t next = 0;
  for (BlockId block : function.order) positions[block] = next++;
  return positions;
}

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". One pass is enough: the graph is reducible, so
// back edges change nothing, and `order` is topological for the rest.
Tree<BlockId> dominator_tree(const Function& function) {
  struct Node {
    std::uint32_t depth = 0;              // 0 until the block is found to be reachable.
    BlockId climbed_for = BlockId::none;  // Keeps a join of many paths from climbing the same chain for each.
  };
  Table<BlockId, Node> nodes(function.blocks.size());
  Table<BlockId, BlockId> parents(function.blocks.size(), BlockId::none);
  std::vector<BlockId> reached;
  reached.reserve(function.order.size());

  for (BlockId block : function.order) {
    BlockId common = BlockId::none;
    for (BlockId other : function[block].predecessors) {
      if (nodes[other].depth == 0 || !is_live_edge(function, other, block)) continue;
      if (common == BlockId::none) common = other;
      while (other != common && nodes[other].climbed_for != block) {
        BlockId& deeper = nodes[other].depth >= nodes[common].depth ? other : common;
        nodes[deeper].climbed_for = block;
        deeper = parents[deeper];
      }
    }
    if (common == BlockId::none && block != BlockId::entry) continue;
    parents[block] = common;
    nodes[block].depth = common == BlockId::none ? 1 : nodes[common].depth + 1;
    reached.push_back(block);
  }
  return {reached, parents};
}

}  // namespace lanewise::ir
