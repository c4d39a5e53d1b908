#pragma once

#include <span>
#include <string>

#include "analysis/graph/dominators.h"
#include "analysis/graph/loops.h"
#include "analysis/graph/post_dominators.h"

namespace lanewise::analysis {

/// A branch, and the way that it goes.
struct Edge {
  BlockId from = BlockId::none;
  BlockId to = BlockId::none;
  bool operator==(const Edge&) const = default;
};

/// Which branches decide whether a block runs (Ferrante, Ottenstein and Warren, 1987). A branch with a side that never
/// returns decides nothing, so no block depends on a check, and a block without a post-dominator node depends on
/// nothing.
class ControlDependence {
 public:
  ControlDependence(const ir::Function& function, const PostDominators& post_dominators);

  /// The edges that commit control to `block`, in the order of their branches.
  std::span<const Edge> controllers(BlockId block) const { return controllers_[block]; }

 private:
  ir::Table<BlockId, ir::SmallVector<Edge, 2>> controllers_;
};

enum class RegionId : std::uint32_t { top = 0, none = ~0U };

/// Blocks that are entered only at `entry` and, failures aside, left only for `join`, which is not among them.
struct Region {
  BlockId entry = BlockId::entry;
  BlockId join = BlockId::none;  // None if the paths end in different returns.
  RegionId parent = RegionId::none;
  LoopId loop = LoopId::none;          // The loop that `entry` heads, if any.
  ir::SmallVector<RegionId> children;  // In the order of their entries.
};

/// The tree of single-entry single-exit regions: the whole function, and the smallest one, where there is any, that
/// starts at each loop header and at each branch that is not a check.
class Regions {
 public:
  Regions(const ir::Function& function, const Dominators& dominators, const PostDominators& post_dominators,
          const Loops& loops);

  const ir::Table<RegionId, Region>& all() const { return regions_; }
  const Region& operator[](RegionId region) const { return regions_[region]; }
  /// A block that never returns lies with its dominator. None for an unreachable block.
  RegionId innermost(BlockId block) const { return innermost_[block]; }

 private:
  void add_if_single_entry(const ir::Function& function, const Dominators& dominators,
                           const PostDominators& post_dominators, const Region& candidate);

  ir::Table<RegionId, Region> regions_;
  ir::Table<BlockId, RegionId> innermost_;
  ir::Table<BlockId, BlockId> visited_from_;
};

/// One line for each region, indented by depth, with the blocks that lie directly in it.
std::string print(const ir::Function& function, const Regions& regions);
/// One line for each block that depends on a branch.
std::string print(const ir::Function& function, const ControlDependence& dependence);

}  // namespace lanewise::analysis
