#pragma once

#include <vector>

#include "analysis/analyses.h"

namespace lanewise::analysis {

/// How a value differs between iterations of one loop that run side by side, among the lanes that reach it.
struct Shape {
  enum class Kind : std::uint8_t { Unknown, Uniform, Strided, Varying };

  Kind kind = Kind::Unknown;
  /// It is start + iteration * stride over the whole loop, wherever in an iteration it is read.
  bool affine = false;
  /// From one lane to the next. Nothing where it is known only at run time.
  std::optional<std::int64_t> stride;

  bool operator==(const Shape&) const = default;
  bool is_uniform() const { return kind == Kind::Uniform; }
  bool is_varying() const { return kind == Kind::Varying; }
};

/// Uniformity: the shape of every value, relative to one loop (Moll and Hack, PLDI 2018).
///
/// Lanes that leave that loop or fail make nothing diverge, since no lane runs on beside them. A value from an
/// inner loop that lanes leave at different times is varying after it. Poison inputs to a phi count for nothing.
class Shapes {
 public:
  /// Which extensions of narrow strided values are taken not to wrap.
  enum class Assume : std::uint8_t { InSubscripts, WhereFlagged };

  Shapes(const Analyses& analyses, LoopId loop, Assume assume = Assume::InSubscripts);

  /// Where `value` is defined.
  Shape operator[](ir::ValueId value) const;
  /// Where `user` reads it.
  Shape at(ir::ValueId value, ir::BlockId user) const;
  /// Whether only some of the lanes in the loop `inner` may take the edge, out of it, from `block`.
  bool is_divergent_exit(ir::BlockId block, LoopId inner) const;
  bool is_divergent(LoopId inner) const;
  /// Whether only some of the lanes that run its dominator may run `block`.
  bool is_divergent(ir::BlockId block) const { return facts(block).is_divergent; }
  bool writes(ir::ArrayId array) const;

  /// Extensions of narrow indices, whose shapes hold only for as long as their operands do not wrap.
  const ir::Values& assumed_not_to_wrap() const { return assumed_; }

 private:
  struct Facts {
    Shape shape;
    bool is_subscript = false;
  };

  struct BlockFacts {
    bool is_divergent = false;  // It runs for only some of the lanes that ran its dominator.
    bool heads_divergent_loop = false;
    /// The nearest divergent block that dominates it and lies directly in the same loop; it may be the block itself.
    ir::BlockId divergent_above = ir::BlockId::none;
  };

  void scan(Assume assume);
  bool propagate();
  bool splits_lanes(ir::BlockId block, ir::BlockId user) const;
  ir::BlockId divergent_above(ir::BlockId block, LoopId level) const;
  bool mark_if_divergent(ir::BlockId block);
  bool path_diverges(ir::BlockId from, ir::BlockId to, LoopId level) const;
  Shape of_phi(ir::ValueId phi) const;
  Shape of_operation(ir::ValueId value) const;
  bool in_loop(ir::ValueId value) const { return !analyses_.evolution.is_invariant(value, loop_); }
  Facts& facts(ir::ValueId value) { return facts_[ir::index_of(value) - first_value_]; }
  const Facts& facts(ir::ValueId value) const { return facts_[ir::index_of(value) - first_value_]; }
  BlockFacts& facts(ir::BlockId block) { return blocks_[ir::index_of(block) - first_block_]; }
  const BlockFacts& facts(ir::BlockId block) const { return blocks_[ir::index_of(block) - first_block_]; }

  const Analyses& analyses_;
  const ir::Function& function_;
  LoopId loop_;
  std::uint32_t first_value_ = ~0U;
  std::vector<Facts> facts_;
  std::uint32_t first_block_ = ~0U;
  ir::SmallVector<BlockFacts, 16> blocks_;
  bool has_divergent_loop_ = false;
  ir::SmallVector<ir::ArrayId> written_;
  ir::Values assumed_;
};

}  // namespace lanewise::analysis
