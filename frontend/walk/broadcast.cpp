#include "frontend/walk/broadcast.h"

#include <ranges>

#include "frontend/walk/array_statements.h"
#include "frontend/walk/selection.h"

namespace lanewise::frontend {
namespace {

/// Each of its elements must be computed just once.
bool is_delicate(const ArrayValue& value) { return value.may_fail || value.is_sequential || value.reduces; }

}  // namespace

const ArrayValue& ready_for_reuse(Context& context, const ArrayValue& value) {
  constexpr std::uint32_t kCostliestRepeated = 2;
  const bool is_plain = !is_delicate(value) && value.cost <= kCostliestRepeated && value.stretches == ValueId::none;
  return is_plain ? value : stored(context, value);
}

const ArrayValue& ready_for_picking(Context& context, const ArrayValue& value) {
  return value.may_fail || value.is_sequential || value.stretches != ValueId::none ? stored(context, value) : value;
}

const ArrayValue& broadcast_to(Context& context, const ArrayValue& value, const JointShape& joint) {
  if (value.kind == ArrayValue::Kind::Broadcast) return value;
  const Sizes& sizes = context.sizes;
  const std::size_t missing = joint.sizes.size() - value.shape().size();
  const auto is_stretched = [&](std::size_t axis) {
    return axis < missing || (sizes.is_one(value.shape()[axis - missing]) && !sizes.is_one(joint.sizes[axis]));
  };
  if (std::ranges::none_of(std::views::iota(std::size_t{0}, joint.sizes.size()), is_stretched)) {
    return joint.stretches != ValueId::none && is_delicate(value) ? stored(context, value) : value;
  }

  Selection selection(context.emit);
  for (std::size_t axis = 0; axis < joint.sizes.size(); ++axis) {
    if (!is_stretched(axis)) {
      selection.take_whole(selection.add_axis(value.shape()[axis - missing]));
      continue;
    }
    selection.add_axis(joint.sizes[axis]);
    if (axis >= missing) selection.fix(context.emit.i64(0));
  }
  return selection.apply(context, ready_for_reuse(context, value));
}

}  // namespace lanewise::frontend
