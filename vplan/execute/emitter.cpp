#include "vplan/execute/emitter.h"

#include <numeric>

namespace lanewise::vplan {

using ir::Op;
using ir::Type;
using ir::ValueId;

void Emitter::record(Op op) {
  const bool is_hot = builder.reachable() && !builder.function()[builder.current()].cold;
  if (account_ != RecipeId::none && is_hot) journal->push_back({account_, op, 1});
}

ValueId Emitter::emit(const ir::Inst& inst, analysis::Interval first, analysis::Interval second) {
  note(inst.op, inst.type.is_vector() || inst.op == Op::Load || inst.op == Op::Store || inst.op == Op::Scatter);
  return lowering_.emit(inst, first, second);
}

ValueId Emitter::op(Op op, Type type, std::initializer_list<ValueId> args, std::int64_t imm) {
  note(op, type.is_vector() || (args.size() > 0 && type_of(*args.begin()).is_vector()));
  return builder.op(op, type, args, imm);
}

ValueId Emitter::binary(Op op, ValueId a, ValueId b) {
  note(op, type_of(a).is_vector());
  return op == Op::Mul || ir::is_division(op) ? lowering_.binary(op, a, b) : builder.binary(op, a, b);
}

ValueId Emitter::select(ValueId condition, ValueId a, ValueId b) {
  return op(Op::Select, type_of(a), {condition, a, b});
}

ValueId Emitter::convert(Op op, Type element, ValueId a) {
  const Type type = type_of(a).with_element(element);
  return type == type_of(a) ? a : this->op(op, type, {a});
}

ValueId Emitter::resize(Type element, ValueId a, bool is_signed) {
  const Op extension = is_signed ? Op::SExt : Op::ZExt;
  return convert(element.bits() < type_of(a).bits() ? Op::Narrow : extension, element, a);
}

ValueId Emitter::load(Type type, ir::ArrayId array, ValueId base, ValueId index, ValueId mask) {
  note(Op::Load, true);
  return lowering_.load(type, array, base, index, mask);
}

void Emitter::store(ir::ArrayId array, ValueId base, ValueId index, ValueId value, ValueId mask, std::uint8_t flags) {
  note(Op::Store, true);
  lowering_.store(array, base, index, value, mask, flags);
}

ValueId Emitter::address(ValueId base, ValueId index, int element_bytes) {
  return lowering_.address(base, index, element_bytes);
}

ValueId Emitter::call(Type result, std::span<const ValueId> operands, std::uint8_t flags) {
  note(Op::Call, true);
  return builder.call(result, operands, flags);
}

ValueId Emitter::broadcast(ValueId scalar, int lanes) {
  const Type type = type_of(scalar).with_lanes(lanes);
  return builder[scalar].op == Op::Poison ? builder.poison(type) : builder.op(Op::Broadcast, type, {scalar});
}

ValueId Emitter::ramp(Type type, std::int64_t first, std::int64_t step) {
  ir::SmallVector<std::int64_t, 64> values;
  for (std::uint64_t lane = 0; lane < type.lanes; ++lane) {
    values.push_back(ir::canonical(type, static_cast<std::int64_t>(first + lane * step)));
  }
  return builder.vector_constant(type, values);
}

ValueId Emitter::shuffle(ValueId a, ValueId b, std::span<const std::uint8_t> pattern) {
  note(Op::Shuffle, true);
  return lowering_.shuffle(a, b, pattern);
}

ValueId Emitter::slice(ValueId vector, int first, int count) {
  note(Op::Shuffle, count != type_of(vector).lanes);
  return lowering_.slice(vector, first, count);
}

ValueId Emitter::join(ValueId low, ValueId high) {
  note(Op::Shuffle, true);
  const Type type = type_of(low).with_lanes(2 * type_of(low).lanes);
  if (low == high && builder[low].op == Op::Const) return constant(type, builder[low].imm);
  if (type.is_bool()) return builder.op(Op::MaskJoin, type, {low, high});
  ir::SmallVector<std::uint8_t, 64> pattern(type.lanes, 0);
  std::iota(pattern.begin(), pattern.end(), 0);
  return builder.shuffle(low, high, pattern);
}

}  // namespace lanewise::vplan
