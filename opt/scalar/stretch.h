#pragma once

#include <optional>

#include "analysis/analyses.h"

namespace lanewise::opt {

/// The shortest piece of a loop's iteration, or of the function, that holds some instructions, and that control enters
/// at one point and, failures aside, leaves at one point.
///
///     a = x[i]               <- after `start`, in the first block
///     if a < 0 { x[i] = 0 }
///     while ... { x[i] += 1 }
///                            <- the start of the last block, where the ways out of the inner loop meet
struct Stretch {
  ir::SmallVector<ir::BlockId, 16> blocks;  // In order.
  ir::ValueId start;  // The first instruction, if it lies in the first block. Otherwise none: that block's end.
  ir::ValueId end;    // The last one, if it lies in the last block. Otherwise none: that block's start.
};

class StretchFinder {
 public:
  explicit StretchFinder(const analysis::Analyses& analyses);

  /// The last block that lies directly in `level` and dominates all `values`, which lie within `level`.
  ir::BlockId first_block(std::span<const ir::ValueId> values, analysis::LoopId level) const;
  /// `values` are in program order. Nothing if some path leaves the iteration between them, or if it is very long.
  std::optional<Stretch> around(std::span<const ir::ValueId> values, analysis::LoopId level);

  std::uint32_t position(ir::BlockId block) const { return positions_[block]; }
  /// Calls `visit` for each instruction of the stretch.
  template <class Visit>
  void for_each(const Stretch& stretch, ir::BlockId block, Visit visit) const {
    if (block == stretch.blocks.back() && stretch.end == ir::ValueId::none) return;
    ir::ValueId value = block == stretch.blocks[0] ? stretch.start : analyses_.function[block].first;
    for (; value != ir::ValueId::none; value = analyses_.function[value].next) {
      visit(value);
      if (value == stretch.end) return;
    }
  }

 private:
  const analysis::Analyses& analyses_;
  ir::Table<ir::BlockId, std::uint32_t> positions_;
  ir::Table<ir::BlockId, std::uint32_t> reached_in_;  // The latest search that reached each block.
  std::uint32_t searches_ = 0;
};

}  // namespace lanewise::opt
