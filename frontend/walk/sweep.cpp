#include "frontend/walk/sweep.h"

#include "frontend/emit/operations.h"
#include "frontend/walk/axes.h"
#include "frontend/walk/calls.h"
#include "frontend/walk/subscripts.h"

namespace lanewise::frontend {

using ir::Op;
using Kind = ArrayValue::Kind;

namespace {

bool is_flat(const Memory& memory, const View& view, const AxisOrder& order) {
  return view.is_whole && memory[view.array].is_dense && order_in_memory(memory, view) == order;
}

}  // namespace

Sweep::Sweep(Context& context, const ArrayValue& value, std::initializer_list<Accumulator> accumulators)
    : context_(context),
      emit_(context.emit),
      parts_(parts_of(value)),
      nest_(emit_, context.position()),
      first_total_(accumulators.size()),
      source_loop_(emit_.source_loop(context.position(), true)) {
  for (const Accumulator& accumulator : accumulators) nest_.carry(accumulator.initial, accumulator.name);
  for (const ArrayValue* part : parts_) {
    if (const auto named = context_.put_off.extract(part)) emit_.info().loops[named.mapped()].fused_into = source_loop_;
    if (part->kind != Kind::RunningSum) continue;
    nest_.carry(sum_of_nothing(emit_, part->type), "cumsum");
  }
}

bool Sweep::can_flatten(const Context& context, const ArrayValue& value, const AxisOrder& order) {
  if (context.is_stretching || value.reduces() || value.is_sequential) return false;
  return std::ranges::all_of(parts_of(value), [&](const ArrayValue* part) {
    return part->kind != Kind::Stored || is_flat(context.memory, part->view, order);
  });
}

AxisOrder Sweep::order_in_memory(const Memory& memory, const ArrayValue& value) {
  for (const ArrayValue* part : parts_of(value)) {
    if (part->kind == Kind::Stored && moves_on_all_axes(part->view))
      return frontend::order_in_memory(memory, part->view);
  }
  return kRowMajor;
}

AxisOrder Sweep::order_of_loops(Order order, const View* target) const {
  const ArrayValue& value = *parts_.back();
  AxisOrder axes = kRowMajor;
  if (order == Order::AsInMemory) {
    axes = target != nullptr ? frontend::order_in_memory(context_.memory, *target)
                             : order_in_memory(context_.memory, value);
  }
  if (value.is_sequential) {
    const std::span used = std::span(axes).first(value.shape().size());
    std::ranges::stable_partition(used, [&](std::uint8_t axis) { return axis != value.sequence_axis; });
  }
  return axes;
}

ValueId Sweep::rows_of(const Shape& shape) {
  ValueId rows = shape[0];
  for (ValueId size : std::span(shape).subspan(1)) {
    const ValueId is_empty = emit_.binary(Op::Eq, size, 0);
    rows = emit_.select(is_empty, emit_.i64(0), rows);
  }
  return rows;
}

void Sweep::open(const Shape& shape, Order order, const View* target) {
  const Memory& memory = context_.memory;
  const AxisOrder axes = order_of_loops(order, target);
  is_flattened_ = shape.size() > 1 && can_flatten(context_, *parts_.back(), axes) &&
                  (target == nullptr || is_flat(memory, *target, axes));
  // Of several axes, those of size 1 need no loop.
  ir::SmallVector<std::uint8_t, 8> loops;
  Shape counts;
  for (const std::uint8_t axis : std::span(axes).first(shape.size())) {
    const bool is_needed = axis == axes[shape.size() - 1] && (counts.empty() || parts_.back()->is_sequential);
    if (context_.sizes.is_one(shape[axis]) && !is_needed) continue;
    loops.push_back(axis);
    counts.push_back(memory.plainest(shape[axis]));
  }
  if (is_flattened_) counts = {context_.memory.element_count(counts)};
  counts[0] = rows_of(counts);

  indices_ = Shape(is_flattened_ ? 1 : shape.size(), emit_.i64(0));
  const Values initial(std::span(nest_.carried).subspan(first_total_));
  for (std::size_t k = 0; k < counts.size(); ++k) {
    std::ranges::copy(initial, nest_.carried.begin() + first_total_);  // Running sums start afresh in each row.
    ValueId index = nest_.open(counts[k]);
    if (order == Order::Backwards) index = emit_.binary(Op::Sub, emit_.binary(Op::Sub, counts[k], 1), index);
    indices_[is_flattened_ ? 0 : loops[k]] = index;
  }
}

ValueId Sweep::position() {
  ValueId position = indices_[0];
  for (std::size_t axis = 1; axis < indices_.size(); ++axis) {
    position = emit_.binary(Op::Add, emit_.binary(Op::Mul, position, parts_.back()->shape()[axis]), indices_[axis]);
  }
  return position;
}

void Sweep::move_to_position(ValueId position) {
  is_flattened_ = parts_.back()->shape().size() > 1;
  indices_ = {position};
}

Address Sweep::address_in(const View& view) {
  if (!is_flattened_) {
    Shape indices = indices_;
    for (std::size_t axis = 0; context_.is_stretching && axis < indices.size(); ++axis) {
      indices[axis] = clamped(emit_, indices[axis], view.shape[axis]);
    }
    return frontend::address_in(emit_, context_.memory, view, indices);
  }
  Address address = context_.memory.flat_address(view.array, indices_[0]);
  address.text = view.text;
  return address;
}

ValueId Sweep::element() {
  elements_.clear();
  std::size_t next_total = first_total_;
  for (const ArrayValue* part : parts_) {
    Values operands;
    for (const ArrayValue* operand : part->operands) operands.push_back(element_of(*operand));
    if (part->kind == Kind::RunningSum) {
      ValueId& total = nest_.carried[next_total++];
      total = emit_add(emit_, total, operands[0]);
      elements_.push_back(total);
    } else {
      elements_.push_back(compute(*part, operands));
    }
  }
  return elements_.back();
}

ValueId Sweep::element_of(const ArrayValue& part) const {
  return elements_[std::ranges::lower_bound(parts_, part.id, {}, &ArrayValue::id) - parts_.begin()];
}

ValueId Sweep::compute(const ArrayValue& part, std::span<const ValueId> operands) {
  Memory& memory = context_.memory;
  if (part.kind == Kind::Broadcast) return part.scalar;
  if (part.kind == Kind::Stored) return memory.load(address_in(part.view));
  if (part.kind == Kind::Gathered) {
    const ValueId index = checked_index(emit_, operands[0], part.scalar, part.expr->like_numpy, *part.expr);
    return memory.load(frontend::address_in(emit_, memory, part.view, std::array{index}));
  }
  if (part.kind == Kind::Derived) return part.derive(emit_, operands);
  if (part.inner != nullptr) return reduce_at(context_, part, indices_);
  if (part.expr->kind == dsl::ExprKind::Operation) return emit_operation(emit_, *part.expr, operands);
  Bindings args;
  for (ValueId operand : operands) args.push_back({operand});
  const bool is_stretching = std::exchange(context_.is_stretching, false);  // The function has arrays of its own.
  const ValueId result = invoke(context_, *part.expr->callee, args)[0];
  context_.is_stretching = is_stretching;
  return result;
}

ValueId sum_of_nothing(Emitter& emit, dsl::Type type) {
  const ir::Type own = type_in_registers(type);
  return own.is_float() ? emit.float_constant(own, -0.0) : emit.constant(own, 0);
}

}  // namespace lanewise::frontend
