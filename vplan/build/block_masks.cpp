#include "vplan/build/block_masks.h"

namespace lanewise::vplan {

using analysis::LoopId;
using ir::Op;
using ir::ValueId;

BlockMasks::BlockMasks(const SourceLoop& source, ir::Builder& builder)
    : source_(source), analyses_(source.analyses), builder_(builder), blocks_(source.function.blocks.size()) {}

ir::BlockId BlockMasks::parent_of(ir::BlockId block) const {
  const ir::BlockId parent = analyses_.dominators.parent(block);
  const LoopId child = analyses_.child_holding(parent, analyses_.loops.innermost(block));
  return child == LoopId::none ? parent : analyses_.loops[child].preheader;
}

ValueId BlockMasks::relative(ir::BlockId block, ir::BlockId above) {
  ir::SmallVector<ir::BlockId, 16> path;
  for (; block != above && blocks_[block].above != above; block = parent_of(block)) path.push_back(block);
  ValueId condition = block == above ? builder_.boolean(true) : blocks_[block].relative;
  for (; !path.empty(); path.pop_back()) {
    Facts& facts = blocks_[path.back()];
    facts.above = above;
    facts.relative = condition = builder_.binary(Op::And, condition, facts.lanes.local);
  }
  return condition;
}

ValueId BlockMasks::taking(const Edge& edge, ir::BlockId above) {
  return builder_.binary(Op::And, relative(edge.from, above), edge.condition);
}

void BlockMasks::add(Edge edge) {
  Edge& added = edges_.emplace_back(std::move(edge));
  blocks_[added.target].edges.push_back(&added);
}

std::span<Edge* const> BlockMasks::take_edges_to(ir::BlockId block) {
  auto& edges = blocks_[block].edges;
  edges.erase_if([](const Edge* edge) { return !edge->is_waiting; });
  for (Edge* edge : edges) edge->is_waiting = false;
  return edges;
}

ir::SmallVector<Edge*> BlockMasks::waiting_edges_since(std::size_t count) {
  ir::SmallVector<Edge*> waiting;
  for (std::size_t k = count; k < edges_.size(); ++k) {
    if (edges_[k].is_waiting) waiting.push_back(&edges_[k]);
  }
  return waiting;
}

/// Lanes that fail or leave the loop being vectorized do not count, since no lane runs on beside them.
bool BlockMasks::runs_with_parent(ir::BlockId block, bool loop_is_divergent) const {
  const LoopId loop = analyses_.loops.innermost(block);
  if (analyses_.always_runs(block, loop)) return !loop_is_divergent;
  if (loop != source_.id || blocks_[block].edges.size() == 1) return false;

  // A block on the only way out of the loop depends on no branch, though an iteration may pass it by.
  const analysis::PostDominators& post_dominators = source_.kernel.post_dominators();
  if (!post_dominators.has_node(block) || post_dominators.post_dominates(block, source_.loop().header)) return false;
  const ir::BlockId parent = parent_of(block);
  const auto is_below_parent = [&](const analysis::Edge& edge) {
    return analyses_.dominators.dominates(parent, edge.from);
  };
  return std::ranges::none_of(source_.kernel.control_dependence().controllers(block), is_below_parent);
}

ValueId BlockMasks::arriving(ir::BlockId block) {
  const std::span<Edge* const> edges = edges_to(block);
  const auto is_next_rung = [&](const Edge& last, const Edge& next) {
    const auto& predecessors = source_.function[next.source].predecessors;
    return last.from == last.source && next.from == next.source && predecessors.size() == 1 &&
           predecessors[0] == last.source;
  };
  ValueId lanes = builder_.boolean(false);
  for (std::size_t k = 0; k < edges.size(); ++k) {
    Edge ladder{.from = edges[k]->from, .condition = edges[k]->condition};
    for (; k + 1 < edges.size() && is_next_rung(*edges[k], *edges[k + 1]); ++k) {
      ladder.condition = builder_.binary(Op::Or, ladder.condition, edges[k + 1]->condition);
    }
    lanes = builder_.binary(Op::Or, lanes, taking(ladder, parent_of(block)));
  }
  return lanes;
}

void BlockMasks::enter(ir::BlockId block, bool loop_is_divergent) {
  const Lanes parent = blocks_[parent_of(block)].lanes;
  Lanes& lanes = blocks_[block].lanes;
  lanes.local = runs_with_parent(block, loop_is_divergent) ? builder_.boolean(true) : arriving(block);
  lanes.mask = builder_.binary(Op::And, parent.mask, lanes.local);
  lanes.is_local_uniform = builder_.function().constant(lanes.local) || !source_.shapes.is_divergent(block);
  lanes.is_uniform = parent.is_uniform && lanes.is_local_uniform;
}

}  // namespace lanewise::vplan
