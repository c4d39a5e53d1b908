#pragma once

#include "frontend/arrays/memory.h"

/// Broadcasting, as far as it concerns sizes.
namespace lanewise::frontend {

/// How to word a failure in which two shapes do not fit.
struct Mismatch {
  dsl::Position position;
  std::string_view text;  // One of `dsl::mismatch`.
  const Shape& first;
  const Shape& second;
};

/// The shape of an operation on arrays.
struct JointShape {
  Shape sizes;
  /// Whether an axis turns out to stretch only as the code runs. None if that cannot be.
  ValueId stretches = ValueId::none;
};

/// Makes the sizes of arrays agree, by NumPy's rules. Whether a size of 1 stretches is decided at the earliest of three
/// times:
///
/// - now, for `None`, `keepdims`, a missing axis or another constant;
/// - by the choice of a variant, if the size follows from the call's arguments (`SizeGuards`);
/// - by the code, which then has a cold copy of the loops in which every index is clamped.
class Sizes {
 public:
  Sizes(Emitter& emitter, Memory& memory, LoweredKernel& kernel, const Variant& variant)
      : emit_(emitter), memory_(memory), kernel_(kernel), variant_(variant) {}

  bool is_one(ValueId size) const { return emit_.known(size) == 1 || ones_.contains(size); }

  /// A constant, if the variant can be chosen by it. It usually holds.
  ValueId is_at_most(ValueId size, std::int64_t most);
  /// Likewise, but it usually does not hold.
  ValueId is_zero(ValueId size);

  /// Fails unless the two are equal, and gives the one of which more is known.
  ValueId require_equal(ValueId a, ValueId b, const Mismatch& mismatch);
  /// Widens `joint` so that `other` broadcasts to it too.
  void broadcast(JointShape& joint, const Shape& other, const Mismatch& mismatch);
  /// For a value that must broadcast to a place.
  JointShape fit(const Shape& place, const Shape& value, dsl::Position position);

 private:
  enum class Stretch : std::uint8_t { No, Yes, Perhaps };

  bool are_equal(ValueId a, ValueId b) const;
  bool can_take_as_equal(ValueId a, ValueId b);
  /// Nothing if only the code can tell.
  std::optional<bool> ask(ValueId size, std::int64_t least, std::int64_t most, ValueId other, bool usual);
  Stretch stretches(ValueId size, ValueId other);
  ValueId meet(ValueId a, ValueId b, bool may_stretch_a, JointShape& joint, const Mismatch& mismatch);
  void require(ValueId condition, ValueId a, ValueId b, const Mismatch& mismatch);

  Emitter& emit_;
  Memory& memory_;
  LoweredKernel& kernel_;
  const Variant& variant_;
  ir::SmallVector<ValueId, 4> ones_;  // Guarded to be 1.
  CallSizes::Copied guarded_;
  CallSizes::Copied shown_;
  CallSizes::Results in_example_;
};

/// Either may be none, which stands for false.
ValueId either(Emitter& emit, ValueId a, ValueId b);

}  // namespace lanewise::frontend
