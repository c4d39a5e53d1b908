// Lengauer and Tarjan, "A Fast Algorithm for Finding Dominators in a Flowgraph" (1979), on the reversed graph, with
// path compression alone. The iterative algorithm that finds the dominators would not do: reversed, a loop with several
// exits is irreducible, and each term of a long `||` would climb through all the code that it guards.
//
// A depth-first search from the virtual root numbers the nodes. The semidominator of w is the earliest node with a path
// to w through later nodes only. If u has the earliest semidominator on the tree path from semi(w), exclusive, to w:
//
//     idom(w) = semi(w)    if semi(u) = semi(w),
//     idom(w) = idom(u)    otherwise.

#include "analysis/graph/post_dominators.h"

#include <utility>

#include "ir/flow.h"

namespace lanewise::analysis {
namespace {

using Number = std::uint32_t;  // In preorder.

constexpr Number kRoot = 0;
constexpr Number kNone = ~0U;
constexpr Number kUnreachable = kNone;
constexpr Number kUnvisited = kNone - 1;

class Solver {
 public:
  explicit Solver(const ir::Function& function) : function_(function), numbers_(function.blocks.size(), kUnreachable) {
    numbers_[BlockId::entry] = kUnvisited;
    for (BlockId block : function.order) {
      if (numbers_[block] == kUnreachable) continue;
      for (BlockId target : ir::live_successors(function, block)) numbers_[target] = kUnvisited;
    }
    nodes_.reserve(function.order.size() + 1);
    add_node(BlockId::none, kRoot);
  }

  ir::Tree<BlockId> solve() {
    for (BlockId block : function_.order) {
      if (function_[block].terminator == ir::Terminator::Return && numbers_[block] == kUnvisited) search_from(block);
    }
    for (auto number = static_cast<Number>(nodes_.size() - 1); number > kRoot; --number) find_semidominator(number);

    ir::SmallVector<BlockId, 32> order;
    ir::Table<BlockId, BlockId> parents(function_.blocks.size(), BlockId::none);
    for (Node& node : std::span(nodes_).subspan(1)) {
      if (node.dominator != node.semi) node.dominator = nodes_[node.dominator].dominator;
      order.push_back(node.block);
      parents[node.block] = nodes_[node.dominator].block;
    }
    return {order, parents};
  }

 private:
  struct Node {
    BlockId block;
    Number parent;  // In the search.
    Number semi;
    Number best;               // Has the earliest semidominator from here up to `ancestor`, exclusive.
    Number ancestor = kNone;   // In the forest of finished nodes.
    Number dominator = kRoot;  // At first, the u of the rule above where that decides.
    Number bucket = kNone;     // The first of the nodes whose semidominator this is.
    Number next_in_bucket = kNone;
    std::uint32_t next_edge = 0;
  };

  Number add_node(BlockId block, Number parent) {
    const auto number = static_cast<Number>(nodes_.size());
    nodes_.push_back({block, parent, number, number});
    if (block != BlockId::none) numbers_[block] = number;
    return number;
  }

  void search_from(BlockId returning) {
    for (Number current = add_node(returning, kRoot); current != kRoot;) {
      Node& node = nodes_[current];
      const auto& predecessors = function_[node.block].predecessors;
      if (node.next_edge == predecessors.size()) {
        current = node.parent;
        continue;
      }
      const BlockId from = predecessors[node.next_edge++];
      if (numbers_[from] != kUnvisited || !ir::is_live_edge(function_, from, node.block)) continue;
      current = add_node(from, current);
    }
  }

  void find_semidominator(Number number) {
    Node& node = nodes_[number];
    node.semi = node.parent;
    for (BlockId target : ir::live_successors(function_, node.block)) {
      if (numbers_[target] != kUnvisited) node.semi = std::min(node.semi, nodes_[best_above(numbers_[target])].semi);
    }
    node.next_in_bucket = std::exchange(nodes_[node.semi].bucket, number);
    node.ancestor = node.parent;

    Number waiting = std::exchange(nodes_[node.parent].bucket, kNone);
    for (; waiting != kNone; waiting = nodes_[waiting].next_in_bucket) {
      const Number best = best_above(waiting);
      nodes_[waiting].dominator = nodes_[best].semi < nodes_[waiting].semi ? best : node.parent;
    }
  }

  /// The node with the earliest semidominator on the way up the forest, which it shortens. A root counts only for
  /// itself.
  Number best_above(Number number) {
    if (nodes_[number].ancestor == kNone) return number;
    for (Number at = number; nodes_[nodes_[at].ancestor].ancestor != kNone; at = nodes_[at].ancestor) {
      path_.push_back(at);
    }
    for (; !path_.empty(); path_.pop_back()) {
      Node& node = nodes_[path_.back()];
      const Node& above = nodes_[node.ancestor];
      if (nodes_[above.best].semi < nodes_[node.best].semi) node.best = above.best;
      node.ancestor = above.ancestor;
    }
    return nodes_[number].best;
  }

  const ir::Function& function_;
  ir::Table<BlockId, Number> numbers_;
  std::vector<Node> nodes_;
  ir::SmallVector<Number, 16> path_;
};

}  // namespace

PostDominators::PostDominators(const ir::Function& function) : tree_(Solver(function).solve()) {}

}  // namespace lanewise::analysis
