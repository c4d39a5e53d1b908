#pragma once

#include "frontend/walk/context.h"

/// Rearranges the axes of any array value, stored or not.
namespace lanewise::frontend {

/// A new arrangement of an array's elements: a part, a transpose, or a broadcast.
class Selection {
 public:
  explicit Selection(Emitter& emitter) : emit_(emitter) {}

  /// Adds an axis to the new array, and gives its number. Unless an old axis follows it, it repeats the elements.
  std::uint8_t add_axis(ValueId size);

  /// One of these says what becomes of each old axis, in turn.
  void fix(ValueId index) { picks_.push_back({{index}, false}); }
  void take_whole(std::uint8_t new_axis) { picks_.push_back({{emit_.i64(0), emit_.i64(1), new_axis}, true}); }
  void take_slice(ValueId start, ValueId step, std::uint8_t new_axis) {
    picks_.push_back({{start, step, new_axis}, false});
  }

  /// Rebuilds `value` over new views of its arrays, so that it stays fused. It must not be sequential. If elements are
  /// left out, none of it may fail; and a slice needs a value that never `stretches`.
  ArrayValue& apply(Context& context, const ArrayValue& value) const;

 private:
  struct Pick {
    View::Axis axis;
    bool is_whole;
  };

  View view_of(const View& old, bool clamps) const;
  Selection with_axes_of(const ArrayValue& inner) const;

  Emitter& emit_;
  ir::SmallVector<Pick, 4> picks_;
  Shape shape_;
};

/// `value` with its axes from `first` on as one, which takes one loop; or else itself, if its arrays do not lie so. No
/// selection can be applied to it.
const ArrayValue& with_axes_merged(Context& context, const ArrayValue& value, std::size_t first);

}  // namespace lanewise::frontend
