#include "frontend/arrays/view.h"

#include "analysis/aliasing.h"

namespace lanewise::frontend {

using ir::Op;

View whole_view(Emitter& emit, const Memory& memory, ArrayId array) {
  View view{.array = array, .shape = memory[array].extents, .is_whole = true};
  view.axes.resize(view.shape.size(), {emit.i64(0), emit.i64(1)});
  return view;
}

AxisOrder order_in_memory(const Memory& memory, const View& view) {
  AxisOrder order = kRowMajor;
  std::size_t next = 0;
  for (const std::size_t axis : std::span(memory[view.array].order).first(view.axes.size())) {
    if (!view.axes[axis].moves()) continue;
    const auto own_axis = std::ranges::count_if(std::span(view.axes).first(axis), &View::Axis::moves);
    order[next++] = static_cast<std::uint8_t>(own_axis);
  }
  return order;
}

ValueId subscript_along(Emitter& emit, View::Axis axis, ValueId index) {
  if (emit.known(axis.step) == -1) return emit.binary(Op::Sub, axis.start, index);
  const ValueId offset = emit.known(axis.step) == 1 ? index : emit.binary(Op::Mul, index, axis.step);
  return emit.known(axis.start) == 0 ? offset : emit.binary(Op::Add, axis.start, offset);
}

Address address_in(Emitter& emit, Memory& memory, const View& view, std::span<const ValueId> indices) {
  Shape subscripts;
  const ValueId* index = indices.data();
  for (const View::Axis& axis : view.axes) {
    subscripts.push_back(axis.moves() ? subscript_along(emit, axis, *index++) : axis.start);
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
  for (std::size_t k = 0; k < written.axes.size(); ++k) {
    const View::Axis target = written.axes[k];
    const View::Axis source = read.axes[k];
    const std::optional<std::int64_t> shift =
        analysis::constant_difference(emit.function(), source.start, target.start);
    if (!target.moves() && !source.moves()) {
      if (shift && *shift != 0) return kBoth;
    } else if (target.step != source.step) {
      axes_match = false;
    } else if (shift != 0 && !decided) {
      const std::optional<std::int64_t> step = emit.known(target.step);
      const bool reads_ahead = shift && step && (*shift > 0) == (*step > 0);
      decided = shift && step ? SafeOrders{reads_ahead, !reads_ahead} : kNeither;
    }
  }
  return axes_match ? decided.value_or(kBoth) : kNeither;
}

}  // namespace lanewise::frontend
