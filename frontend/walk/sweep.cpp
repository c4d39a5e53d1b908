#include "frontend/walk/sweep.h"

#include "frontend/emit/operations.h"
#include "frontend/walk/calls.h"
#include "frontend/walk/scalars.h"

namespace lanewise::frontend {

using ir::Op;
using Kind = ArrayValue::Kind;

namespace {

bool is_flat(const Memory& memory, const View& view, const AxisOrder& order) {
  return view.is_whole && memory[view.array].is_dense && memory[view.array].order == order;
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
    // Adding -0 changes no float, not even a zero.
    const ir::Type type = type_in_registers(part->type);
    nest_.carry(type.is_float() ? emit_.float_constant(type, -0.0) : emit_.constant(type, 0), "cumsum");
  }
}

bool Sweep::can_flatten(const Memory& memory, const ArrayValue& value, const AxisOrder& order) {
  return std::ranges::all_of(parts_of(value), [&](const ArrayValue* part) {
    return part->kind != Kind::Stored || is_flat(memory, part->view, order);
  });
}

AxisOrder Sweep::order_in_memory(const View* target) const {
  if (parts_.back()->is_sequential) return kRowMajor;
  if (target != nullptr) return frontend::order_in_memory(context_.memory, *target);
  const auto* first = std::ranges::find(parts_, Kind::Stored, &ArrayValue::kind);
  return first == parts_.end() ? kRowMajor : frontend::order_in_memory(context_.memory, (*first)->view);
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
  const AxisOrder axes = order == Order::AsInMemory ? order_in_memory(target) : kRowMajor;
  is_flattened_ = shape.size() > 1 && can_flatten(memory, *parts_.back(), axes) &&
                  (target == nullptr || is_flat(memory, *target, axes));
  Shape counts;
  for (std::size_t k = 0; k < shape.size(); ++k) counts.push_back(shape[axes[k]]);
  if (is_flattened_) counts = {context_.memory.element_count(shape)};
  counts[0] = rows_of(counts);

  indices_ = Shape(counts.size(), ValueId::none);
  for (std::size_t k = 0; k < counts.size(); ++k) {
    ValueId index = nest_.open(counts[k]);
    if (order == Order::Backwards) index = emit_.binary(Op::Sub, emit_.binary(Op::Sub, counts[k], 1), index);
    indices_[is_flattened_ ? 0 : axes[k]] = index;
  }
}

void Sweep::move_to_position(ValueId position) {
  is_flattened_ = parts_.back()->shape().size() > 1;
  indices_ = {position};
}

Address Sweep::address_in(const View& view) {
  if (!is_flattened_) return frontend::address_in(emit_, context_.memory, view, indices_);
  Address address = context_.memory.flat_address(view.array, indices_[0]);
  address.text = view.text;
  return address;
}

ValueId Sweep::element() {
  Values elements;
  std::size_t next_total = first_total_;
  for (const ArrayValue* part : parts_) {
    Values operands;
    for (const ArrayValue* operand : part->operands) {
      const auto* found = std::ranges::lower_bound(parts_, operand->id, {}, &ArrayValue::id);
      operands.push_back(elements[found - parts_.begin()]);
    }
    if (part->kind == Kind::RunningSum) {
      ValueId& total = nest_.carried[next_total++];
      total = emit_add(emit_, total, operands[0]);
      elements.push_back(total);
    } else {
      elements.push_back(compute(*part, operands));
    }
  }
  return elements.back();
}

ValueId Sweep::compute(const ArrayValue& part, std::span<const ValueId> operands) {
  Memory& memory = context_.memory;
  if (part.kind == Kind::Broadcast) return part.scalar;
  if (part.kind == Kind::Stored) return memory.load(address_in(part.view));
  if (part.kind == Kind::Gathered) {
    require_index(emit_, operands[0], part.scalar, part.expr->arg(0));
    return memory.load(frontend::address_in(emit_, memory, part.view, operands));
  }
  if (part.expr->kind == dsl::ExprKind::Operation) return emit_operation(emit_, *part.expr, operands);
  Bindings args;
  for (ValueId operand : operands) args.push_back({operand});
  return invoke(context_, *part.expr->callee, args)[0];
}

}  // namespace lanewise::frontend
