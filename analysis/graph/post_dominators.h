#pragma once

#include "ir/function.h"
#include "ir/tree.h"

namespace lanewise::analysis {

using ir::BlockId;

/// Which blocks lie on every path to a return.
///
/// Only returning blocks are roots, under a virtual root that exists even when nothing returns. A block that is on no
/// path from the entry to a return (a failing block, an endless loop, unreachable code) has no node and takes nothing
/// from the others: the code after a bounds check post-dominates the check, so it needs no mask.
class PostDominators {
 public:
  explicit PostDominators(const ir::Function& function);

  bool has_node(BlockId block) const { return tree_.has(block); }
  /// None for the virtual root, and for a block without a node.
  BlockId parent(BlockId block) const { return tree_.parent(block); }
  /// Reflexive; false if either block has no node.
  bool post_dominates(BlockId below, BlockId above) const { return tree_.is_ancestor(below, above); }

 private:
  ir::Tree<BlockId> tree_;
};

}  // namespace lanewise::analysis
