#include "frontend/walk/broadcast.h"

#include <bit>
#include <ranges>

#include "frontend/walk/array_statements.h"
#include "frontend/walk/selection.h"

namespace lanewise::frontend {
namespace {

/// Each of its elements must be computed just once.
bool is_delicate(const ArrayValue& value) { return value.may_fail || value.is_sequential || value.reduces(); }

/// `axis` is one of the joint shape's.
bool is_stretched_along(const Sizes& sizes, const ArrayValue& value, const JointShape& joint, std::size_t axis) {
  const std::size_t missing = joint.sizes.size() - value.shape().size();
  return axis < missing || (sizes.is_one(value.shape()[axis - missing]) && !sizes.is_one(joint.sizes[axis]));
}

}  // namespace

const ArrayValue& ready_for_reuse(Context& context, const ArrayValue& value) {
  constexpr std::uint32_t kCostliestRepeated = 2;
  const bool is_plain = !is_delicate(value) && value.cost <= kCostliestRepeated && value.stretches == ValueId::none;
  return is_plain ? value : stored(context, value);
}

const ArrayValue& ready_for_picking(Context& context, const ArrayValue& value) {
  return value.may_fail || value.is_sequential || value.stretches != ValueId::none ? stored(context, value) : value;
}

const ArrayValue& ready_for_reducing(Context& context, const Expr& reduce, const ArrayValue& value) {
  // A reduction is written once for each pass and each case of the one around it.
  constexpr int kMostNested = 3;
  const bool takes_passes = reduce.reduction == dsl::Reduction::Var || reduce.reduction == dsl::Reduction::Std;
  if (value.nested_reductions >= (takes_passes ? 1 : kMostNested)) return stored(context, value);
  // Counting the elements must not overflow.
  if (value.outgrows_operands && std::popcount(reduce.along.axes) > 1) {
    context.memory.checked_element_count(value.shape(), {FailureKind::OutOfMemory, reduce.position});
  }
  return value;
}

bool is_stretched(const Context& context, const ArrayValue& value, const JointShape& joint) {
  return std::ranges::any_of(std::views::iota(std::size_t{0}, joint.sizes.size()),
                             [&](std::size_t axis) { return is_stretched_along(context.sizes, value, joint, axis); });
}

const ArrayValue& broadcast_to(Context& context, const ArrayValue& value, const JointShape& joint) {
  if (value.kind == ArrayValue::Kind::Broadcast) return value;
  if (!is_stretched(context, value, joint)) {
    return joint.stretches != ValueId::none && is_delicate(value) ? stored(context, value) : value;
  }

  const std::size_t missing = joint.sizes.size() - value.shape().size();
  Selection selection(context.emit);
  for (std::size_t axis = 0; axis < joint.sizes.size(); ++axis) {
    if (!is_stretched_along(context.sizes, value, joint, axis)) {
      selection.take_whole(selection.add_axis(value.shape()[axis - missing]));
      continue;
    }
    selection.add_axis(joint.sizes[axis]);
    if (axis >= missing) selection.fix(context.emit.i64(0));
  }
  return selection.apply(context, ready_for_reuse(context, value));
}

}  // namespace lanewise::frontend
