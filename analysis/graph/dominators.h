#pragma once

#include "ir/flow.h"

namespace lanewise::analysis {

using ir::BlockId;

/// Which blocks lie on every path from the entry. A branch on a constant reaches only one of its targets.
class Dominators {
 public:
  explicit Dominators(const ir::Function& function) : tree_(ir::dominator_tree(function)) {}

  bool reachable(BlockId block) const { return tree_.has(block); }
  /// None for the entry and for unreachable blocks.
  BlockId parent(BlockId block) const { return tree_.parent(block); }
  /// Reflexive; false if either block is unreachable.
  bool dominates(BlockId above, BlockId below) const { return tree_.is_ancestor(above, below); }

 private:
  ir::Tree<BlockId> tree_;
};

}  // namespace lanewise::analysis
