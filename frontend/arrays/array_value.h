#pragma once

#include <deque>

#include "frontend/arrays/view.h"

namespace lanewise::frontend {

/// An array expression whose scalars and shapes have been evaluated and checked, but whose elements have not.
/// Whoever consumes it computes them in a loop of its own, which is how expressions fuse.
/// All its operands have its rank, but for scalars: broadcasting has already gone into their views.
struct ArrayValue {
  enum class Kind : std::uint8_t {
    Stored,      // `view`
    Broadcast,   // `scalar`; it has no shape
    Mapped,      // `expr`, an operation or a call, on the `operands`
    Gathered,    // `view`, whose length is `scalar`, at the one operand's indices
    RunningSum,  // Of the one operand, along `sequence_axis`
    Derived,     // `derive` of the `operands`: a step of some reduction
    Reduced,     // `expr` over the axes that `inner` has after this value's own
    Summed,      // Likewise, but only the sums that `expr` goes on to add along more axes
  };
  using Derive = ValueId (*)(Emitter& emit, std::span<const ValueId> operands);

  Kind kind = Kind::Stored;
  dsl::Type type = dsl::Type::Void;
  std::uint32_t id = 0;  // Larger than those of its operands.
  const dsl::Expr* expr = nullptr;
  ValueId scalar = ValueId::none;
  View view;  // Its shape is the value's, whatever the kind.
  ir::SmallVector<const ArrayValue*, 3> operands;
  Derive derive = nullptr;
  const ArrayValue* inner = nullptr;

  // These take in the operands too.
  bool may_fail = false;       // Then every element must be computed, used or not.
  bool is_sequential = false;  // Its elements can only be computed first to last, along `sequence_axis`.
  std::uint8_t sequence_axis = 0;
  std::uint8_t nested_reductions = 0;  // Those that each element takes, one inside another.
  bool outgrows_operands = false;      // Like an outer product, it may have more elements than any array.
  ValueId stretches = ValueId::none;   // As for `JointShape`.
  std::uint32_t cost = 0;              // Roughly, instructions for one element.

  const Shape& shape() const { return view.shape; }
  bool reduces() const { return nested_reductions != 0; }
};

/// Owns the array values of one kernel.
class ArrayPool {
 public:
  ArrayPool(Emitter& emitter, const Memory& memory) : emit_(emitter), memory_(memory) {}

  ArrayValue& add(ArrayValue::Kind kind, dsl::Type type);
  /// A new value like `model`.
  ArrayValue& add(const ArrayValue& model);
  const ArrayValue& scalar(dsl::Type type, ValueId value);
  /// In the shape of the first operand.
  ArrayValue& derived(dsl::Type type, ArrayValue::Derive derive, std::initializer_list<const ArrayValue*> operands);
  /// Has the first `rank` axes of `inner`.
  ArrayValue& reduced(ArrayValue::Kind kind, const dsl::Expr& expr, const ArrayValue& inner, std::size_t rank);
  /// Adds to what `value` says of itself all that `operand` does.
  void inherit(ArrayValue& value, const ArrayValue& operand);
  const ArrayValue& whole(ArrayId buffer);
  /// The same stored elements, with the same id, which remarks call `name`.
  const ArrayValue& renamed(const ArrayValue& stored, std::string_view name);

 private:
  Emitter& emit_;
  const Memory& memory_;
  std::deque<ArrayValue> values_;
};

using ArrayValues = ir::SmallVector<const ArrayValue*, 8>;

/// The value and all that it is computed from, each once, operands first.
ArrayValues parts_of(const ArrayValue& value);

/// Whether computing `value` reads an array that shares storage with this one.
bool reads_storage(const Memory& memory, const ArrayValue& value, ArrayId array);

}  // namespace lanewise::frontend
