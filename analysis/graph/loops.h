#pragma once

#include <vector>

#include "ir/function.h"
#include "ir/tree.h"

namespace lanewise::analysis {

using ir::BlockId;

enum class LoopId : std::uint32_t { none = ~0U };

struct Loop {
  BlockId preheader = BlockId::none;
  BlockId header = BlockId::none;
  BlockId latch = BlockId::none;
  LoopId parent = LoopId::none;
  int depth = 1;  // 1 is outermost.
  ir::SmallVector<LoopId> children;
  std::vector<BlockId> blocks;  // With its children's, as in `Function::order`.
};

/// The natural loops: a block that cannot reach the latch, such as a failing block or the way to a `break`, is outside.
/// They follow the edges as written, so a loop that a constant branch cuts off is still one.
class Loops {
 public:
  explicit Loops(const ir::Function& function);

  /// In the order of their headers, so parents come first.
  const ir::Table<LoopId, Loop>& all() const { return loops_; }
  const Loop& operator[](LoopId loop) const { return loops_[loop]; }
  /// None outside every loop.
  LoopId innermost(BlockId block) const { return innermost_[block]; }
  bool contains(LoopId loop, BlockId block) const { return nesting_.is_ancestor(loop, innermost_[block]); }

 private:
  void nest(const ir::Function& function, const ir::Table<LoopId, LoopId>& parents);

  ir::Table<LoopId, Loop> loops_;
  ir::Table<BlockId, LoopId> innermost_;
  ir::Tree<LoopId> nesting_;
};

}  // namespace lanewise::analysis
