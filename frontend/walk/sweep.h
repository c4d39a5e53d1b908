#pragma once

#include "frontend/walk/context.h"

namespace lanewise::frontend {

/// One pass over the elements of an array value: its loops, and the code for an element.
class Sweep {
 public:
  /// What the consumer carries round the loops, and the function that remarks call it by.
  struct Accumulator {
    ValueId initial;
    std::string_view name;
  };

  Sweep(Context& context, const ArrayValue& value, std::initializer_list<Accumulator> accumulators = {});

  ValueId& accumulator(std::size_t index) { return nest_.carried[index]; }

  /// Opens loops over all of `shape`: just one where the value's arrays and `target` are whole and dense.
  void open(const Shape& shape, const View* target = nullptr, bool backwards = false);
  void open_as(const Shape& shape, bool flattened, bool backwards = false);
  static bool can_flatten(const Memory& memory, const ArrayValue& value, const View* target);
  /// Turns to the value of a later statement that shares the loops. It holds no running sum.
  void go_on_with(const ArrayValue& value);
  /// For a consumer that arranges the loops itself, and then says where they are by `move_to`.
  LoopNest& nest() { return nest_; }
  void move_to(std::span<const ValueId> indices) { indices_ = Shape(indices); }
  /// The same by a row-major position, where the value has one dimension or `can_flatten`.
  void move_to_position(ValueId position);

  ValueId index() const { return indices_[0]; }
  Address address_in(const View& view);
  ValueId element();
  void close() { nest_.close_all(); }

 private:
  void adopt_named_parts();
  /// The outermost size, or 0 if an inner one is, so that no loop spins over nothing.
  ValueId rows_of(const Shape& shape);
  ValueId compute(const ArrayValue& part, std::span<const ValueId> operands);

  Context& context_;
  Emitter& emit_;
  ArrayValues parts_;
  LoopNest nest_;
  std::size_t first_total_;  // Running sums are carried after the accumulators.
  std::int32_t source_loop_;
  Shape indices_;
  bool is_flattened_ = false;
};

}  // namespace lanewise::frontend
