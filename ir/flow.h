#pragma once

#include <algorithm>
#include <span>

#include "ir/function.h"
#include "ir/tree.h"

/// Facts about the flow graph that both the verifier and the analyses need.
namespace lanewise::ir {

/// Where control can go from `block`: a branch on a constant has one live successor.
inline std::span<const BlockId> live_successors(const Function& function, BlockId block) {
  const auto successors = function[block].successors();
  if (successors.size() < 2) return successors;
  const auto known = function.constant(function[block].condition);
  return known ? successors.subspan(*known != 0 ? 0 : 1, 1) : successors;
}

inline bool is_live_edge(const Function& function, BlockId from, BlockId to) {
  const auto successors = live_successors(function, from);
  return std::find(successors.begin(), successors.end(), to) != successors.end();
}

inline constexpr std::uint32_t kNotInOrder = ~0U;

/// Each block's index in `Function::order`, or `kNotInOrder`.
Table<BlockId, std::uint32_t> block_positions(const Function& function);

/// Holds the blocks that live edges reach from the entry.
Tree<BlockId> dominator_tree(const Function& function);

}  // namespace lanewise::ir
