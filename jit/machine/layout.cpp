#include "jit/machine/layout.h"

namespace lanewise::jit {

Layout::Layout(const Function& function) : blocks(function.blocks.size()) {
  const auto count = static_cast<std::uint32_t>(blocks.size());
  auto move = static_cast<std::uint32_t>(function.moves.size());
  for (std::uint32_t id = count; id-- > 0;) {
    const Block& block = function.blocks[id];
    const std::uint32_t last_move = move;
    while (move > 0 && function.moves[move - 1].before >= block.begin) --move;
    blocks[id].first_move = move;
    blocks[id].target = id;
    const bool only_jumps = block.successors.size() == 1 && block.end == block.begin + 1 && move == last_move;
    if (!only_jumps || id == 0 || function.is_header(id)) continue;
    const std::uint32_t next = block.successors[0];
    blocks[id].target = next > id ? blocks[next].target : next;
  }

  order.reserve(count);
  for (const bool cold : {false, true}) {
    for (std::uint32_t id = 0; id < count; ++id) {
      if (blocks[id].target == id && function.blocks[id].cold == cold) order.push_back(id);
    }
  }

  constexpr std::uint32_t kLongestRepeatedHeader = 8;
  constexpr std::uint32_t kLongestRepeatedLatch = 5;
  for (const Loop& loop : function.loops) {
    const Block& header = function.blocks[loop.header];
    std::uint32_t top = loop.header;
    const bool ends_in_jump =
        blocks[loop.latch].target == loop.latch || function.blocks[loop.latch].predecessors.size() > 1;
    if (ends_in_jump && header.successors.size() == 2 && header.end - header.begin <= kLongestRepeatedHeader) {
      const bool stays_if_true = loop.contains(header.successors[0]);
      const std::uint32_t exit = header.successors[stays_if_true ? 1 : 0];
      if (!loop.contains(exit) && function.blocks[exit].cold == header.cold) {
        blocks[loop.header].is_repeated = true;
        top = blocks[header.successors[stays_if_true ? 0 : 1]].target;
      }
    }
    const Block& latch = function.blocks[loop.latch];
    if (loop.latch != loop.header && latch.end - latch.begin <= kLongestRepeatedLatch) {
      blocks[loop.latch].is_repeated = true;
    }
    blocks[top].is_aligned = loop.is_innermost && !header.cold;
  }
}

}  // namespace lanewise::jit
