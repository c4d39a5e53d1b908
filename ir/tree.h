#pragma once

#include <cstdint>
#include <span>

#include "ir/table.h"

namespace lanewise::ir {

/// A forest over some of a table's ids, which tells ancestry in constant time.
template <class Id>
class Tree {
 public:
  Tree() = default;
  /// `nodes` lists parents before their children. A root's parent is `none`.
  Tree(std::span<const Id> nodes, const Table<Id, Id>& parents) : nodes_(parents.size()) {
    for (std::size_t k = nodes.size(); k-- > 0;) {
      Node& node = nodes_[nodes[k]];
      node.parent = parents[nodes[k]];
      node.size += 1;
      if (node.parent != Id::none) nodes_[node.parent].size += node.size;
    }
    std::uint32_t next_root = 0;
    for (Id id : nodes) {
      Node& node = nodes_[id];
      std::uint32_t& next = node.parent == Id::none ? next_root : nodes_[node.parent].next_child;
      node.number = next;
      node.next_child = next + 1;
      next += node.size;
    }
  }

  bool has(Id id) const { return nodes_.contains(id) && nodes_[id].size != 0; }
  Id parent(Id id) const { return nodes_[id].parent; }
  /// Reflexive; false unless both are in the tree.
  bool is_ancestor(Id above, Id below) const {
    return has(above) && has(below) && nodes_[below].number - nodes_[above].number < nodes_[above].size;
  }

 private:
  struct Node {
    Id parent = Id::none;
    std::uint32_t number = 0;  // In preorder, so that a subtree is `size` consecutive numbers.
    std::uint32_t size = 0;
    std::uint32_t next_child = 0;
  };
  Table<Id, Node> nodes_;
};

}  // namespace lanewise::ir
