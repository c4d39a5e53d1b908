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

  /// The order in which the elements are visited. A sequential value of several dimensions has its own.
  enum class Order : std::uint8_t { RowMajor, Backwards, AsInMemory };

  /// Opens loops over all of `shape`: just one where the value's arrays and `target` are whole, dense and alike.
  void open(const Shape& shape, Order order, const View* target = nullptr);
  /// That of the value's first array that is not stretched.
  static AxisOrder order_in_memory(const Memory& memory, const ArrayValue& value);
  static bool can_flatten(const Context& context, const ArrayValue& value, const AxisOrder& order = kRowMajor);
  /// For a consumer that arranges the loops itself, and then says where they are by `move_to`.
  LoopNest& nest() { return nest_; }
  void move_to(std::span<const ValueId> indices) { indices_ = Shape(indices); }
  /// The same by a row-major position, where the value has one dimension or `can_flatten`.
  void move_to_position(ValueId position);

  /// Of the element, in row-major order, which must be that of the loops.
  ValueId position();
  Address address_in(const View& view);
  ValueId element();
  /// Of one operand of the value, once `element` has been called.
  ValueId element_of(const ArrayValue& part) const;
  void close() { nest_.close_all(); }

 private:
  /// The outermost size, or 0 if an inner one is, so that no loop spins over nothing.
  ValueId rows_of(const Shape& shape);
  AxisOrder order_of_loops(Order order, const View* target) const;
  ValueId compute(const ArrayValue& part, std::span<const ValueId> operands);

  Context& context_;
  Emitter& emit_;
  ArrayValues parts_;
  LoopNest nest_;
  std::size_t first_total_;  // Running sums are carried after the accumulators.
  std::int32_t source_loop_;
  Shape indices_;
  Values elements_;  // Of `parts_`.
  bool is_flattened_ = false;
};

/// Adding this changes no value, not even the sign of a zero.
ValueId sum_of_nothing(Emitter& emit, dsl::Type type);

}  // namespace lanewise::frontend
