#pragma once

#include "vplan/widen/lanes.h"

namespace lanewise::vplan {

/// Keeps the values that go from one step of the vector loop to the next. They form one flat list, the state, whose
/// first entry is the position: a counter that grows by one for each iteration done.
class CarriedValues {
 public:
  /// `initial` holds the phis' scalars as the vector code starts.
  CarriedValues(const Widening& widening, Lanes& lanes, const ir::Values& initial);

  const ir::Values& first_state() const { return first_state_; }
  /// The most iterations that the state can stand for.
  std::optional<std::int64_t> capacity() const;

  void begin_step(const ir::Values& state);
  /// Does what the carried values need at this point of the schedule. Says whether that was all there is to `value`.
  bool visit(ValueId value);
  void scan(const ir::Values& cycle);
  void run_serially(const ir::Values& members);
  /// The state after the lanes that are still active.
  ir::Values end_step();

  /// The accumulators of a reduction that rounds form a ring, and its result is the same for any rotation of the ring.
  /// So a head of any length changes no bit if each iteration takes the place after that of the one before. These two
  /// see to that: the first after each step of one vector, and the second once more after a head of `count` iterations.
  void rotate_vectors(ir::Values& state) const;
  void rotate_lanes(ir::Values& state, ValueId count);

  struct Result {
    ir::Values scalars;
    ValueId is_doubtful;  // If it holds, scalar code must start again from the initial values.
  };
  Result finish(const ir::Values& state);

 private:
  /// A run of entries in the state.
  struct Place {
    int first = 0;
    int count = 0;
  };

  Place allocate(ValueId value, int count = 1);
  Place allocate_lanes(ValueId scalar, int lanes);
  Place allocate(const Carried& carried, ValueId initial);
  ValueId step_of(const Carried& induction);
  ir::Type tracker_type(int selection) const;
  ir::Type accumulator_type(const Carried& sum, const Addend& addend) const;
  /// The entries of a place that a step of this many lanes uses.
  int entries_in_step(Place place) const { return place.count * lanes_.total() / (widening_.lanes * widening_.unroll); }
  std::size_t index_of(const Carried& carried) const { return &carried - recipes_.carried.data(); }
  /// A step of a `bool` reduction is too quick to wait for, so more accumulators would only take up registers.
  bool has_one_accumulator(const Carried& reduction) const { return recipes_[reduction.phi].type.is_bool(); }

  ir::Values accumulators(const Carried& reduction);
  void advance(const Carried& reduction);
  void splice(const Carried& recurrence);
  void accumulate(const Carried& sum);
  ValueId add_lanes(const Addend& addend, ValueId total, int index);
  void select(const Carried& member);
  ValueId next_state(const Carried& carried);

  ValueId fold_pieces(ir::Op op, std::span<const ValueId> pieces);
  ValueId reduce(ir::Op op, std::span<const ValueId> pieces);
  ValueId finish_reduction(const Carried& carried, std::span<const ValueId> pieces, ValueId& is_doubtful);
  ValueId finish_sum(const Carried& sum, const ir::Values& state);
  void finish_selection(int selection, const ir::Values& state, ir::Values& scalars);

  const Widening& widening_;
  const Recipes& recipes_;
  ir::Builder& builder_;
  Lowering& lowering_;
  Lanes& lanes_;
  ir::Values initial_;
  ir::Values first_state_;
  ir::SmallVector<Place, 8> places_;  // For each carried value; for a sum, the index of its first in `addends_`.
  ir::SmallVector<Place> addends_;
  ir::SmallVector<Place> trackers_;  // For each selection: where each lane last took a value.
  ir::Values state_;
  ir::Values next_;
};

/// The value that `op` leaves its other operand alone for.
ValueId identity_of(ir::Builder& builder, ir::Op op, ir::Type type);
/// Whether folding a value in twice does no harm.
bool is_idempotent(ir::Op op);

}  // namespace lanewise::vplan
