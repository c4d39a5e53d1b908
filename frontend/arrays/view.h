#pragma once

#include "frontend/arrays/memory.h"

namespace lanewise::frontend {

/// Elements of a buffer. Each of the view's own axes moves along one of the buffer's, or along none if it is new or
/// stretched.
struct View {
  /// The subscript along one axis of the buffer is `start + index * step`, with the index along the axis `own`.
  struct Axis {
    ValueId start;                 // None where the axis is merged into the next in memory.
    ValueId step = ValueId::none;  // None where an index has fixed the axis.
    std::uint8_t own = 0;

    bool moves() const { return step != ValueId::none; }
    bool operator==(const Axis&) const = default;
  };

  ArrayId array = ArrayId::none;
  ir::SmallVector<Axis, 4> axes;
  Shape shape;
  bool is_whole = false;  // It has each element once, though perhaps with the axes in another order.
  std::string_view text;  // As for `Address`.
};

View whole_view(Emitter& emit, const Memory& memory, ArrayId array);

/// Whether one of the view's own axes moves along the buffer's most closely packed one.
bool moves_along_memory(const Memory& memory, const View& view);
/// Whether each of the view's own axes moves along one of the buffer's.
bool moves_on_all_axes(const View& view);
/// The view with its own axes from `first` on as one, if they run through whole, neighbouring axes of a dense buffer,
/// or through none. It can only be read element by element.
std::optional<View> with_axes_merged(const Emitter& emit, Memory& memory, const View& view, std::size_t first);
Shape merged_shape(Memory& memory, const Shape& shape, std::size_t first);
/// Of the view's own axes. One that does not move keeps its place.
AxisOrder order_in_memory(const Memory& memory, const View& view);

/// The buffer's subscript for `index` along a moving axis.
ValueId subscript_along(Emitter& emit, View::Axis axis, ValueId index);

/// `index`, or 0 along an axis whose `size` of 1 stretches.
ValueId clamped(Emitter& emit, ValueId index, ValueId size);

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
