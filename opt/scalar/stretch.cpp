#include "opt/scalar/stretch.h"

namespace lanewise::opt {

using analysis::LoopId;
using ir::BlockId;
using ir::ValueId;

StretchFinder::StretchFinder(const analysis::Analyses& analyses)
    : analyses_(analyses),
      positions_(ir::block_positions(analyses.function)),
      reached_in_(analyses.function.blocks.size()) {}

BlockId StretchFinder::first_block(std::span<const ValueId> values, LoopId level) const {
  const analysis::Dominators& dominators = analyses_.dominators;
  BlockId block = analyses_.function[values[0]].block;
  for (ValueId value : values) {
    while (!dominators.dominates(block, analyses_.function[value].block)) block = dominators.parent(block);
  }
  while (analyses_.loops.innermost(block) != level) block = dominators.parent(block);
  return block;
}

// A walk in program order, which counts the edges that it has left and not yet followed. Where there is none, all
// paths have met.
std::optional<Stretch> StretchFinder::around(std::span<const ValueId> values, LoopId level) {
  constexpr std::size_t kMostBlocks = 256;
  const ir::Function& function = analyses_.function;
  const analysis::Loops& loops = analyses_.loops;
  const BlockId first = first_block(values, level);
  const BlockId last = function[values.back()].block;
  Stretch stretch{.start = function[values[0]].block == first ? values[0] : ValueId::none};

  ++searches_;
  reached_in_[first] = searches_;
  int open_edges = 0;
  const std::size_t end = std::min(function.order.size(), positions_[first] + kMostBlocks);
  for (std::size_t position = positions_[first]; position < end; ++position) {
    const BlockId id = function.order[position];
    if (reached_in_[id] != searches_) continue;
    const ir::Block& block = function[id];
    if (!analyses_.dominators.dominates(first, id)) return std::nullopt;
    stretch.blocks.push_back(id);
    const auto is_earlier = [&](BlockId from) { return positions_[from] < position; };
    if (id != first) open_edges -= static_cast<int>(std::ranges::count_if(block.predecessors, is_earlier));
    if (block.terminator == ir::Terminator::Fail) continue;

    if (level != LoopId::none && !loops.contains(level, id)) return std::nullopt;
    if (open_edges == 0 && position >= positions_[last] && loops.innermost(id) == level) {
      stretch.end = id == last ? values.back() : ValueId::none;
      return stretch;
    }
    if (block.terminator == ir::Terminator::Return) return std::nullopt;
    for (BlockId target : block.successors()) {
      if (positions_[target] <= positions_[first]) return std::nullopt;
      if (positions_[target] <= position) continue;
      reached_in_[target] = searches_;
      ++open_edges;
    }
  }
  return std::nullopt;
}

}  // namespace lanewise::opt
