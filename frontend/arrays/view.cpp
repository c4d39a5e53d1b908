#include "frontend/arrays/view.h"

#include <utility>

#include "analysis/aliasing.h"

namespace lanewise::frontend {

using ir::Op;

View whole_view(Emitter& emit, const Memory& memory, ArrayId array) {
  View view{.array = array, .shape = memory[array].extents, .is_whole = true};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    view.axes.push_back({emit.i64(0), emit.i64(1), static_cast<std::uint8_t>(axis)});
  }
  return view;
}

bool moves_along_memory(const Memory& memory, const View& view) {
  return view.axes[memory[view.array].order[view.axes.size() - 1]].moves();
}

bool moves_on_all_axes(const View& view) {
  return std::ranges::count_if(view.axes, &View::Axis::moves) == std::ssize(view.shape);
}

std::optional<View> with_axes_merged(const Emitter& emit, Memory& memory, const View& view, std::size_t first) {
  const Buffer& buffer = memory[view.array];
  View merged = view;
  merged.is_whole = false;
  merged.shape = merged_shape(memory, view.shape, first);
  std::size_t next = first;
  for (const std::size_t place : std::span(buffer.order).first(view.axes.size())) {
    View::Axis& axis = merged.axes[place];
    const bool is_merged = axis.moves() && axis.own >= first;
    if (!is_merged && (next == first || next == view.shape.size())) continue;
    const bool is_whole = is_merged && emit.known(axis.start) == 0 && emit.known(axis.step) == 1 &&
                          view.shape[axis.own] == buffer.extents[place];
    if (!is_whole || axis.own != next || !buffer.is_dense) return std::nullopt;
    axis.own = static_cast<std::uint8_t>(first);
    if (++next < view.shape.size()) axis = {ValueId::none};
  }
  return next == first || next == view.shape.size() ? std::optional(merged) : std::nullopt;
}

Shape merged_shape(Memory& memory, const Shape& shape, std::size_t first) {
  Shape merged = shape;
  merged.resize(first);
  merged.push_back(memory.element_count(Shape(std::span(shape).subspan(first))));
  return merged;
}

AxisOrder order_in_memory(const Memory& memory, const View& view) {
  ir::SmallVector<std::uint8_t, 8> moving;
  for (const std::size_t axis : std::span(memory[view.array].order).first(view.axes.size())) {
    if (view.axes[axis].moves()) moving.push_back(view.axes[axis].own);
  }
  AxisOrder order = kRowMajor;
  const std::uint8_t* next = moving.begin();
  for (std::uint8_t& axis : order) {
    if (moving.contains(axis)) axis = *next++;
  }
  return order;
}

ValueId subscript_along(Emitter& emit, View::Axis axis, ValueId index) {
  if (emit.known(axis.step) == -1) return emit.binary(Op::Sub, axis.start, index);
  const ValueId offset = emit.known(axis.step) == 1 ? index : emit.binary(Op::Mul, index, axis.step);
  return emit.known(axis.start) == 0 ? offset : emit.binary(Op::Add, axis.start, offset);
}

ValueId clamped(Emitter& emit, ValueId index, ValueId size) {
  return emit.select(emit.binary(Op::Eq, size, 1), emit.i64(0), index);
}

Address address_in(Emitter& emit, Memory& memory, const View& view, std::span<const ValueId> indices) {
  Shape subscripts;
  for (const View::Axis& axis : view.axes) {
    subscripts.push_back(axis.moves() ? subscript_along(emit, axis, indices[axis.own]) : axis.start);
  }
  Address address = memory.address(view.array, subscripts);
  address.text = view.text;
  return address;
}

SafeOrders safe_orders(const Emitter& emit, const View& written, const View& read) {
  constexpr SafeOrders kBoth{true, true};
  constexpr SafeOrders kNeither{false, false};
  const analysis::Sharing shared = analysis::sharing(emit.info(), written.array, read.array);
  if (shared != analysis::Sharing::Exact) return shared == analysis::Sharing::None ? kBoth : kNeither;

  // The outermost axis along which the views are shifted decides which of them gets to an element first.
  std::optional<SafeOrders> decided;
  bool axes_match = true;
  bool is_in_order = true;  // Otherwise the view is transposed, and so is the order of a pass.
  int latest_own = -1;
  for (std::size_t k = 0; k < written.axes.size(); ++k) {
    const View::Axis target = written.axes[k];
    const View::Axis source = read.axes[k];
    if (target.moves()) is_in_order &= std::exchange(latest_own, target.own) < target.own;
    const std::optional<std::int64_t> shift =
        analysis::constant_difference(emit.function(), source.start, target.start);
    if (!target.moves() && !source.moves()) {
      if (shift && *shift != 0) return kBoth;
    } else if (target.step != source.step || target.own != source.own) {
      axes_match = false;
    } else if (shift != 0 && !decided) {
      const std::optional<std::int64_t> step = emit.known(target.step);
      const bool reads_ahead = shift && step && (*shift > 0) == (*step > 0);
      decided = shift && step ? SafeOrders{reads_ahead, !reads_ahead} : kNeither;
    }
  }
  return axes_match && (is_in_order || !decided) ? decided.value_or(kBoth) : kNeither;
}

}  // namespace lanewise::frontend
