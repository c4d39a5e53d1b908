#include "frontend/walk/selection.h"

namespace lanewise::frontend {

using ir::Op;
using Kind = ArrayValue::Kind;

namespace {

/// A copy of `value` and of all its parts, with a `change` to each that has a shape.
template <class Change>
ArrayValue& rebuilt(Context& context, const ArrayValue& value, Change change) {
  const ArrayValues parts = parts_of(value);
  context.emit.charge(context.position(), parts.size() - 1);
  ir::SmallVector<ArrayValue*, 8> copies;
  for (const ArrayValue* part : parts) {
    ArrayValue& copy = context.arrays.add(*part);
    for (const ArrayValue*& operand : copy.operands) {
      operand = copies[std::ranges::lower_bound(parts, operand->id, {}, &ArrayValue::id) - parts.begin()];
    }
    if (part->kind != Kind::Broadcast) change(copy);
    if (const auto named = context.put_off.extract(part)) context.put_off.emplace(&copy, named.mapped());
    copies.push_back(&copy);
  }
  return *copies.back();
}

}  // namespace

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
  return rebuilt(context, value, [&](ArrayValue& part) {
    if (part.inner != nullptr) part.inner = &with_axes_of(*part.inner).apply(context, *part.inner);
    if (part.kind == Kind::Stored) {
      part.view = view_of(part.view, context.is_stretching);
    } else {
      part.view.shape = shape_;
    }
  });
}

const ArrayValue& with_axes_merged(Context& context, const ArrayValue& value, std::size_t first) {
  const auto merged = [&](const View& view) { return with_axes_merged(context.emit, context.memory, view, first); };
  const auto can_merge = [&](const ArrayValue* part) { return part->kind != Kind::Stored || merged(part->view); };
  if (first + 1 >= value.shape().size() || value.reduces() || value.is_sequential || context.is_stretching ||
      !std::ranges::all_of(parts_of(value), can_merge)) {
    return value;
  }
  return rebuilt(context, value, [&](ArrayValue& part) {
    if (part.kind == Kind::Stored) part.view = merged(part.view).value();
    part.view.shape = merged_shape(context.memory, value.shape(), first);
  });
}

}  // namespace lanewise::frontend
