#include "vplan/build/guards.h"

namespace lanewise::vplan {
namespace {

/// In the units of `ir::weight`. A test of the lanes costs more than a scalar one, and may be mispredicted.
constexpr float kWorthTestingLanes = 30;
constexpr float kWorthABranch = 3;
constexpr float kConditionalShare = 0.75F;

int depth_of(const analysis::Loops& loops, ir::BlockId block) {
  const analysis::LoopId loop = loops.innermost(block);
  return loop == analysis::LoopId::none ? 0 : loops[loop].depth;
}

}  // namespace

Guards::Guards(const SourceLoop& source) : source_(source), subtrees_(source.function.blocks.size()) {
  const ir::Function& function = source.function;
  const analysis::Analyses& analyses = source.analyses;
  const std::vector<ir::BlockId>& blocks = source.loop().blocks;
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    Subtree& subtree = subtrees_[blocks[k]];
    subtree = {.blocks = 1, .end = k + 1, .start = k, .shallowest_target = depth_of(analyses.loops, blocks[k])};
    for (ir::ValueId value : function.insts_of(blocks[k]))
      subtree.weight += static_cast<float>(ir::weight(function[value].op));
    for (ir::BlockId target : function[blocks[k]].successors()) {
      if (fails_at_once(function, target)) {
        subtree.has_checks = true;
      } else {
        subtree.shallowest_target = std::min(subtree.shallowest_target, depth_of(analyses.loops, target));
      }
    }
  }
  for (std::size_t k = blocks.size(); k-- > 1;) {
    const ir::BlockId block = blocks[k];
    const ir::BlockId dominator = analyses.dominators.parent(block);
    const Subtree& child = subtrees_[block];
    Subtree& parent = subtrees_[dominator];
    const bool is_certain = source.kernel.post_dominators().post_dominates(block, dominator);
    const bool is_rare = function[block].cold && !function[dominator].cold;
    if (!is_rare) parent.weight += (is_certain ? 1 : kConditionalShare) * child.weight;
    parent.blocks += child.blocks;
    parent.end = std::max(parent.end, child.end);
    parent.shallowest_target = std::min(parent.shallowest_target, child.shallowest_target);
    parent.has_checks |= child.has_checks;
  }
}

std::size_t Guards::blocks_to_guard(ir::BlockId first, const Situation& situation) const {
  const Subtree& subtree = subtrees_[first];
  const bool is_one_run = subtree.end - subtree.start == subtree.blocks;
  const bool leaves_loop = subtree.shallowest_target < depth_of(source_.analyses.loops, first) ||
                           (subtree.has_checks && situation.has_exits_ahead);
  const float threshold = situation.is_uniform || situation.is_rare ? kWorthABranch : kWorthTestingLanes;
  return is_one_run && !leaves_loop && subtree.weight >= threshold ? subtree.blocks : 0;
}

}  // namespace lanewise::vplan
