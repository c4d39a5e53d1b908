#include "analysis/graph/post_dominators.h"

#include "ir/flow.h"

namespace lanewise::analysis {
namespace {

/// The blocks on some path from the entry to a return, in reverse postorder of the reversed graph.
std::vector<BlockId> order_from_returns(const ir::Function& function) {
  enum State : std::uint8_t { Unreachable, Unvisited, Visited };
  ir::Table<BlockId, State> states(function.blocks.size(), Unreachable);
  states[BlockId::entry] = Unvisited;
  for (BlockId block : function.order) {
    if (states[block] == Unreachable) continue;
    for (BlockId target : ir::live_successors(function, block)) states[target] = Unvisited;
  }

  struct Visit {
    BlockId block;
    std::uint32_t next_edge;
  };
  ir::SmallVector<Visit, 32> path;
  std::vector<BlockId> order;
  order.reserve(function.order.size());
  for (BlockId root : function.order) {
    if (function[root].terminator == ir::Terminator::Return && states[root] == Unvisited) path.push_back({root, 0});
    while (!path.empty()) {
      const BlockId block = path.back().block;
      if (path.back().next_edge == function[block].predecessors.size()) {
        order.push_back(block);
        path.pop_back();
        continue;
      }
      const BlockId from = function[block].predecessors[path.back().next_edge++];
      if (states[from] != Unvisited || !ir::is_live_edge(function, from, block)) continue;
      states[from] = Visited;
      path.push_back({from, 0});
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

}  // namespace

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". A loop with several exits is irreducible when
// reversed, so this repeats until nothing changes.
PostDominators::PostDominators(const ir::Function& function) {
  const std::vector<BlockId> order = order_from_returns(function);
  ir::Table<BlockId, BlockId> parents(function.blocks.size(), BlockId::none);
  ir::Table<BlockId, std::uint32_t> ranks(function.blocks.size());  // 0 until first met, like the virtual root's.

  const auto rank = [&](BlockId block) { return block == BlockId::none ? 0 : ranks[block]; };
  const auto meet = [&](BlockId a, BlockId b) {
    while (a != b) {
      BlockId& deeper = rank(a) > rank(b) ? a : b;
      deeper = parents[deeper];
    }
    return a;
  };
  for (bool changed = true; changed;) {
    changed = false;
    std::uint32_t next_rank = 1;
    for (BlockId block : order) {
      ir::SmallVector<BlockId, 2> onward;
      for (BlockId target : ir::live_successors(function, block)) {
        if (ranks[target] != 0) onward.push_back(target);
      }
      const BlockId parent = onward.empty() ? BlockId::none : meet(onward[0], onward.back());
      changed |= parent != parents[block];
      parents[block] = parent;
      ranks[block] = next_rank++;
    }
  }
  tree_ = {order, parents};
}

}  // namespace lanewise::analysis
