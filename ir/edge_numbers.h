#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "ir/function.h"

namespace lanewise::ir {

/// Finds an edge among the predecessors of its target, and so a phi's input, in constant time however many paths meet.
class EdgeNumbers {
 public:
  /// The function must keep its graph.
  explicit EdgeNumbers(const Function& function) : function_(function) {}

  std::size_t of(BlockId from, BlockId to) {
    const auto& predecessors = function_[to].predecessors;
    if (predecessors.size() <= kMostSearched) return std::ranges::find(predecessors, from) - predecessors.begin();
    if (numbers_.size() == 0) number_all();
    return numbers_[from][side_of(from, to)];
  }

 private:
  /// Most functions have no wider join, and need no table.
  static constexpr std::size_t kMostSearched = 8;

  int side_of(BlockId from, BlockId to) const { return function_[from].targets[0] == to ? 0 : 1; }

  void number_all() {
    numbers_.resize(function_.blocks.size());
    for (BlockId to : function_.order) {
      std::uint32_t number = 0;
      for (BlockId from : function_[to].predecessors) numbers_[from][side_of(from, to)] = number++;
    }
  }

  const Function& function_;
  Table<BlockId, std::array<std::uint32_t, 2>> numbers_;  // For each of a block's targets.
};

}  // namespace lanewise::ir
