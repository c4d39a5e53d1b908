#include "analysis/graph/loops.h"

#include "ir/flow.h"

namespace lanewise::analysis {

Loops::Loops(const ir::Function& function) : innermost_(function.blocks.size(), LoopId::none) {
  const auto positions = ir::block_positions(function);
  // A stray block, to which no edges lead from the entry, may jump into a loop without being part of it.
  ir::Table<BlockId, std::uint8_t> connected(function.blocks.size());
  connected[BlockId::entry] = 1;
  for (BlockId block : function.order) {
    for (BlockId target : function[block].successors()) connected[target] |= connected[block];
    const auto& from = function[block].predecessors;
    if (from.size() == 2 && positions[from[1]] >= positions[block]) loops_.add({from[0], block, from[1]});
  }

  // Walks back from each latch, inner loops first, so that an outer walk can step over them.
  ir::Table<LoopId, LoopId> parents(loops_.size(), LoopId::none);
  ir::SmallVector<BlockId, 32> pending;
  for (std::size_t k = loops_.size(); k-- > 0;) {
    const auto id = static_cast<LoopId>(k);
    const BlockId header = loops_[id].header;
    innermost_[header] = id;
    pending.push_back(loops_[id].latch);
    while (!pending.empty()) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (positions[block] < positions[header] || connected[block] != connected[header]) continue;
      LoopId inner = innermost_[block];
      if (inner == LoopId::none) {
        innermost_[block] = id;
        pending.append(function[block].predecessors);
        continue;
      }
      while (parents[inner] != LoopId::none) inner = parents[inner];
      if (inner == id) continue;
      parents[inner] = id;
      pending.push_back(loops_[inner].preheader);
    }
  }
  nest(function, parents);
}

void Loops::nest(const ir::Function& function, const ir::Table<LoopId, LoopId>& parents) {
  ir::SmallVector<LoopId, 16> ids;
  for (LoopId id : loops_.ids()) {
    ids.push_back(id);
    Loop& loop = loops_[id];
    loop.blocks.reserve(8);
    loop.parent = parents[id];
    if (loop.parent == LoopId::none) continue;
    loop.depth = loops_[loop.parent].depth + 1;
    loops_[loop.parent].children.push_back(id);
  }
  nesting_ = {ids, parents};
  for (BlockId block : function.order) {
    for (LoopId id = innermost_[block]; id != LoopId::none; id = parents[id]) loops_[id].blocks.push_back(block);
  }
}

}  // namespace lanewise::analysis
