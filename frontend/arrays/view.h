#pragma once

#include "frontend/arrays/memory.h"

namespace lanewise::frontend {

/// Elements of a buffer. The view's own axes are the buffer's moving ones, in order.
struct View {
  /// The subscript along one axis of the buffer is `start + index * step`.
  struct Axis {
    ValueId start;
    ValueId step = ValueId::none;  // None where an index has fixed the axis.

    bool moves() const { return step != ValueId::none; }
    bool operator==(const Axis&) const = default;
  };

  ArrayId array = ArrayId::none;
  ir::SmallVector<Axis, 4> axes;
  Shape shape;
  bool is_whole = false;
  std::string_view text;  // As for `Address`.
};

View whole_view(Emitter& emit, const Memory& memory, ArrayId array);

/// Of the view's own axes.
AxisOrder order_in_memory(const Memory& memory, const View& view);

/// The buffer's subscript for `index` along a moving axis.
ValueId subscript_along(Emitter& emit, View::Axis axis, ValueId index);

/// One index, in range, for each axis of the view.
Address address_in(Emitter& emit, Memory& memory, const View& view, std::span<const ValueId> indices);

/// The orders of an element-by-element pass that read each element before overwriting it.
struct SafeOrders {
  bool forwards = true;
  bool backwards = true;
};

/// For a pass that writes each element of `written` just after reading the same one of `read`.
SafeOrders safe_orders(const Emitter& emit, const View& written, const View& read);

}  // namespace lanewise::frontend
