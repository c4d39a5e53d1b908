#include "jit/allocate/next_uses.h"

#include <algorithm>
#include <numeric>

namespace lanewise::jit {

std::uint32_t NextUses::after(Value value, std::uint32_t position) {
  if (use_starts_.empty()) index_uses();
  const auto end = use_positions_.begin() + use_starts_[ir::index_of(value) + 1];
  const auto next = std::lower_bound(use_positions_.begin() + use_starts_[ir::index_of(value)], end, position);
  return next == end ? kNone : *next;
}

void NextUses::index_uses() {
  const auto for_each_use_backwards = [&](auto visit) {
    for (auto block = function_.blocks.rbegin(); block != function_.blocks.rend(); ++block) {
      if (block->cold && block->successors.empty()) continue;  // Failing is no reason to keep a register.
      if (block->successors.size() == 1) {
        for (const Phi& phi : function_.phis_of(function_.blocks[block->successors[0]])) {
          visit(function_.input(phi, block->edge), block->end - 1);
        }
      }
      for (std::uint32_t position = block->end; position-- > block->begin;) {
        const Inst& inst = function_.insts[position];
        for (const int slot : inst.uses()) visit(inst.values[slot], position);
      }
    }
  };
  use_starts_.resize(function_.values.size() + 1);
  for_each_use_backwards([&](Value value, std::uint32_t) { ++use_starts_[ir::index_of(value)]; });
  std::partial_sum(use_starts_.begin(), use_starts_.end(), use_starts_.begin());
  use_positions_.resize(use_starts_.back());
  for_each_use_backwards(
      [&](Value value, std::uint32_t position) { use_positions_[--use_starts_[ir::index_of(value)]] = position; });
}

}  // namespace lanewise::jit
