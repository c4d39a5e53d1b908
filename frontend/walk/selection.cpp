#include "frontend/walk/selection.h"

namespace lanewise::frontend {

using ir::Op;
using Kind = ArrayValue::Kind;

std::uint8_t Selection::add_axis(ValueId size) {
  shape_.push_back(size);
  return static_cast<std::uint8_t>(shape_.size() - 1);
}

View Selection::view_of(const View& old, bool clamps) const {
  View view{.array = old.array, .shape = shape_, .text = old.text};
  view.is_whole = old.is_whole && picks_.size() == shape_.size() && std::ranges::all_of(picks_, &Pick::is_whole);
  for (const View::Axis& axis : old.axes) {
    if (!axis.moves()) {
      view.axes.push_back(axis);
      continue;
    }
    const ValueId size = old.shape[axis.own];
    const Pick& pick = picks_[axis.own];
    if (pick.is_whole) {
      view.axes.push_back({axis.start, axis.step, pick.axis.own});
      view.shape[pick.axis.own] = size;  // It may yet have to stretch.
    } else if (pick.axis.moves()) {
      const ValueId start = subscript_along(emit_, axis, pick.axis.start);
      view.axes.push_back({start, emit_.binary(Op::Mul, axis.step, pick.axis.step), pick.axis.own});
    } else {
      view.axes.push_back(
          {subscript_along(emit_, axis, clamps ? clamped(emit_, pick.axis.start, size) : pick.axis.start)});
    }
  }
  return view;
}

/// The same, followed by the axes that a reduction of `inner` removes.
Selection Selection::with_axes_of(const ArrayValue& inner) const {
  Selection longer = *this;
  for (ValueId size : std::span(inner.shape()).subspan(picks_.size())) longer.take_whole(longer.add_axis(size));
  return longer;
}

ArrayValue& Selection::apply(Context& context, const ArrayValue& value) const {
  const ArrayValues parts = parts_of(value);
  emit_.charge(context.position(), parts.size() - 1);
  ir::SmallVector<ArrayValue*, 8> copies;
  for (const ArrayValue* part : parts) {
    const ArrayValue* inner =
        part->inner != nullptr ? &with_axes_of(*part->inner).apply(context, *part->inner) : nullptr;
    ArrayValue& copy = context.arrays.add(*part);
    copy.inner = inner;
    for (const ArrayValue*& operand : copy.operands) {
      operand = copies[std::ranges::lower_bound(parts, operand->id, {}, &ArrayValue::id) - parts.begin()];
    }
    if (part->kind == Kind::Stored) {
      copy.view = view_of(part->view, context.is_stretching);
    } else if (part->kind != Kind::Broadcast) {
      copy.view.shape = shape_;
    }
    if (const auto named = context.put_off.extract(part)) context.put_off.emplace(&copy, named.mapped());
    copies.push_back(&copy);
  }
  return *copies.back();
}

}  // namespace lanewise::frontend
