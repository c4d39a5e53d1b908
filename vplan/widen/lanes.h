#pragma once

#include "vplan/lower/lowering.h"
#include "vplan/recipes/recipes.h"
#include "vplan/regions.h"

namespace lanewise::vplan {

/// What all the code for one vectorized loop shares.
struct Widening {
  const Recipes& recipes;
  const Target& target;
  ir::Builder& builder;
  Lowering& lowering;
  RegionBuilder& regions;
  int lanes;
  int unroll;

  /// How many lanes of this width share a register.
  int lanes_at(int bits) const { return std::min(lanes, target.vector_bytes * 8 / bits); }
};

/// The values of a body in one step of the vector loop. A uniform value is one scalar, a strided one its first lane
/// and a stride, and a varying one a row of registers, its pieces. Any of them can be read as pieces of any length.
class Lanes {
 public:
  explicit Lanes(const Widening& widening);

  /// Starts a step of `total` lanes, of which the first `count` are active, or all if that is none.
  void begin_step(int total, ValueId count);
  int total() const { return total_; }
  bool is_masked() const { return count_ != ValueId::none; }
  ValueId count() const { return is_masked() ? count_ : builder_.i64(total_); }
  void set_count(ValueId count) { count_ = count; }

  ValueId scalar(ValueId value) const;
  ValueId stride(ValueId value) const;
  void set_scalar(ValueId value, ValueId scalar) { slots_[value].scalar = scalar; }
  void set_stride(ValueId value, ValueId stride) { slots_[value].stride = stride; }
  /// Computes a uniform or strided operation.
  void compute_scalar(ValueId value);

  /// The length of the pieces in which `value` is best computed.
  int lanes_of(ValueId value) const;
  /// Lanes `index * lanes` onwards.
  ValueId piece(ValueId value, int lanes, int index);
  ir::Values pieces(ValueId value, int lanes);
  /// The same, with integer lanes extended or narrowed.
  ValueId resized_piece(ValueId value, ir::Type type, bool is_signed, int index);
  void set_pieces(ValueId value, std::span<const ValueId> pieces);
  /// Emits one piece of a lane-wise operation.
  ValueId compute_piece(ValueId value, int lanes, int index);

  /// The active lanes of a mask of the body, which may be none for all. The result is none if that is every lane.
  ValueId effective(ValueId mask, int lanes, int index);
  ir::Values effective(ValueId mask);
  ValueId any(std::span<const ValueId> masks);
  ValueId any_effective(ValueId mask);
  /// A row of masks as integers of 64 lanes each.
  ir::Values words(std::span<const ValueId> masks);
  ValueId population(std::span<const ValueId> masks);
  /// The number of the lowest lane that is set, or at least the number of lanes.
  ValueId first_lane(std::span<const ValueId> masks);
  ValueId last_lane(std::span<const ValueId> masks);

  ValueId lane_value(ValueId value, ValueId lane);
  ValueId lane_of(std::span<const ValueId> pieces, ValueId lane);
  /// Stores pieces side by side on the stack, and gives the address.
  ValueId spill(std::span<const ValueId> pieces);

  ValueId broadcast(ValueId scalar, int lanes);
  /// first, first + step, and so on.
  ValueId ramp(ir::Type type, std::int64_t first, std::int64_t step);
  /// These take masks too.
  ValueId shuffle(ValueId a, ValueId b, std::span<const std::uint8_t> pattern);
  ValueId join(ValueId low, ValueId high);
  /// The last `distance` lanes of `previous`, then the first of `current`.
  ValueId shift_in(ValueId previous, ValueId current, int distance);
  /// A vector's worth of the lanes of `low` followed by `high`, from the lane `start`.
  ValueId window(ValueId low, ValueId high, ValueId start);
  ValueId broadcast_last(ValueId vector);
  /// Lane l is lane `from[l]` of the sources laid end to end, or any bits where that is negative.
  ValueId permute(std::span<const ValueId> sources, std::span<const int> from);

 private:
  struct Slot {
    ValueId scalar = ValueId::none;
    ValueId stride = ValueId::none;
    std::uint32_t first_piece = 0;
    std::uint16_t lanes = 0;  // Of each piece; 0 if it has none in this step.
  };

  ValueId stored_piece(const Slot& slot, int lanes, int index);
  ValueId strided_piece(ValueId value, int lanes, int index);
  ValueId counter_piece(const Carried& counter, int lanes, int index);
  ValueId derive_stride(ValueId value);
  bool excludes_idle_lanes(ValueId mask) const;

  const Widening& widening_;
  const Recipes& recipes_;
  ir::Builder& builder_;
  Lowering& lowering_;
  ir::Table<ValueId, Slot> slots_;
  std::vector<ValueId> pieces_;
  int total_ = 0;
  ValueId count_ = ValueId::none;
};

}  // namespace lanewise::vplan
