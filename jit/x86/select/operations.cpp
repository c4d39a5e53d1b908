#include "jit/x86/select/operations.h"

#include <stdexcept>

#include "ir/frame.h"
#include "jit/x86/select/addresses.h"
#include "jit/x86/select/conditions.h"
#include "jit/x86/select/conversions.h"
#include "jit/x86/select/integers.h"
#include "jit/x86/select/lanes.h"
#include "jit/x86/select/masks.h"
#include "jit/x86/select/scalars.h"
#include "jit/x86/select/shuffles.h"

namespace lanewise::jit {
namespace {

Address frame_slot(std::int64_t slot) {
  return {.segment = Segment::Frame, .offset = static_cast<std::int32_t>(8 * slot)};
}

}  // namespace

void OperationSelector::select(ValueId id) {
  const ir::Inst& inst = function_[id];
  if (inst.type.is_mask()) {
    operands_.bind(id, select_mask(id));
  } else {
    operands_.bind(id, select_value(inst));
  }
}

Mask OperationSelector::select_mask(ValueId id) {
  const ir::Inst& inst = function_[id];
  const auto& args = inst.args;
  const int lanes = inst.type.lanes;
  const int lane_bytes = natural_lane_bytes(lanes);
  if (ir::is_comparison(inst.op)) {
    const Value x = value(args[0]);
    const Value y = value(args[1]);
    if (operands_.uses[id].feeds_or) return disjunctions_.compare(id, inst.op, type_of(args[0]), x, y);
    return Arithmetic(builder_, type_of(args[0])).compare(inst.op, x, y);
  }
  switch (inst.op) {
    case Op::Not: return mask_not(builder_, mask(args[0]));
    case Op::Select: {
      const Mask condition =
          type_of(args[0]).is_vector() ? mask(args[0]) : broadcast_mask(builder_, lanes, lane_bytes, value(args[0]));
      const Mask if_true = mask(args[1]);
      return mask_select(builder_, condition, if_true, mask(args[2]));
    }
    case Op::Broadcast: return broadcast_mask(builder_, lanes, lane_bytes, value(args[0]));
    case Op::MaskFromBits: return mask_from_bits(builder_, lanes, lane_bytes, value(args[0]));
    case Op::LanesBelow: return lanes_below(builder_, lanes, lane_bytes, static_cast<int>(inst.imm), value(args[0]));
    case Op::MaskSlice: return mask_slice(builder_, mask(args[0]), static_cast<int>(inst.imm), lanes);
    case Op::MaskJoin: {
      const Mask low = mask(args[0]);
      return mask_join(builder_, low, mask(args[1]));
    }
    case Op::Or: {
      const auto operand = [&](ValueId arg) {
        return Disjunctions::Operand{arg, mask(arg),
                                     !operands_.uses[arg].is_shared && function_[arg].block == inst.block};
      };
      const Disjunctions::Operand x = operand(args[0]);
      return disjunctions_.either(id, x, operand(args[1]));
    }
    case Op::And:
    case Op::Xor: {
      const Mask x = mask(args[0]);
      return mask_logic(builder_, inst.op, x, mask(args[1]));
    }
    default: throw std::logic_error("the planner left an operation that it should have lowered");
  }
}

Value OperationSelector::select_value(const ir::Inst& inst) {
  const auto& args = inst.args;
  const Type type = inst.type;
  const auto on_registers = [&](Opcode opcode) {
    const Value x = value(args[0]);
    return Arithmetic(builder_, type).inst(opcode, x, value(args[1]));
  };
  switch (inst.op) {
    case Op::Argument: return select_argument(inst);
    case Op::Result: {
      const Type result = type_of(args[0]);
      store(builder_, result.is_bool() ? ir::kI8 : result, frame_slot(inst.imm), value(args[0]));
      return Value::none;
    }
    case Op::Scratch:
      return builder_.new_value(Bank::General, 8, Home::StackAddress, builder_.function().reserve_stack(inst.imm, 64));
    case Op::Fail:
      for (int k = 0; k < inst.arg_count; ++k) {
        store(builder_, ir::kI64, frame_slot(ir::frame::kFailureValues + k), value(args[k]));
      }
      return Value::none;
    case Op::Call: return select_call(inst);
    case Op::Stopped:
    case Op::Any: return bool_from(builder_, evaluate_into_flags(operands_, inst));
    case Op::Fma: return select_fma(inst);
    case Op::Select: return select_choice(inst);
    case Op::Bitcast: return select_bitcast(inst);
    case Op::Load:
      if (inst.arg_count == 2) return load(builder_, type, address_of(operands_, inst, type.lane_bytes()));
      return load_masked(builder_, type, address_of(operands_, inst, type.lane_bytes()), mask(args[2]));
    case Op::Store: select_store(inst); return Value::none;
    case Op::Gather: return gather(builder_, type, scattered(inst, 2));
    case Op::Scatter: scatter(builder_, type_of(args[2]), scattered(inst, 3), value(args[2])); return Value::none;
    case Op::StoreFence: builder_.emit(Inst(Opcode::Sfence)); return Value::none;
    case Op::Broadcast: return broadcast(builder_, type, value(args[0]));
    case Op::Extract: return extract(builder_, type_of(args[0]), value(args[0]), value(args[1]));
    case Op::Insert: return insert(builder_, type, value(args[0]), value(args[1]), static_cast<int>(inst.imm));
    case Op::Shuffle: return select_shuffle(inst);
    case Op::Lookup: return select_lookup(inst);
    case Op::Compress:
    case Op::Expand: return pack_lanes(builder_, inst.op, type, value(args[0]), mask(args[1]));
    case Op::MaskBits: return mask_bits(builder_, mask(args[0]));
    case Op::RoughRsqrt: {
      const Opcode opcode = builder_.is_avx512() ? for_lanes(Opcode::Vrsqrt14ps, type) : Opcode::Vrsqrtps;
      return builder_.vector(Inst(opcode).a(value(args[0]), vector_width(type)), vector_width(type));
    }
    case Op::SumAbsDiff: return on_registers(Opcode::Vpsadbw);
    case Op::MulAddPairs: return on_registers(Opcode::Vpmaddwd);
    case Op::DotBytes: {
      const int width = vector_width(type);
      const Inst dot =
          Inst(Opcode::Vpdpbusd).tied(value(args[0]), width).a(value(args[1]), width).b(value(args[2]), width);
      return builder_.vector(dot, width);
    }
    default: return select_arithmetic(inst);
  }
}

Value OperationSelector::select_arithmetic(const ir::Inst& inst) {
  const ir::Signature signature = ir::info(inst.op).signature;
  if (signature == ir::Signature::Special)
    throw std::logic_error("the planner left an operation that it should have lowered");
  if (ir::is_comparison(inst.op)) return bool_from(builder_, evaluate_into_flags(operands_, inst));

  const Arithmetic arithmetic(builder_, inst.type);
  const Type from = type_of(inst.args[0]);
  if (from.is_mask()) {
    const Mask chosen = mask(inst.args[0]);
    if (inst.op == Op::SExt) return arithmetic.lanes_of(chosen);
    const Value one = arithmetic.constant(1);
    return arithmetic.blend(chosen, one, arithmetic.constant(0));
  }
  if (inst.op == Op::Add && inst.type.is_vector()) {
    if (const Value sum = select_conditional_sum(inst); sum != Value::none) return sum;
  }
  const ir::Inst& left = function_[inst.args[0]];
  const bool truncates_to_words = inst.op == Op::FToSmall || (inst.op == Op::FToSInRange && inst.type.bits() == 32);
  if (truncates_to_words && left.op == Op::Round && from.is_vector() && from.bits() == 32) {
    const Value words = Arithmetic(builder_, from).inst(Opcode::Vcvtps2dq, value(left.args[0]));
    return resize_lanes(builder_, inst.type, from.with_element(ir::kI32), words, true);
  }
  const Value x = value(inst.args[0]);
  if (signature == ir::Signature::Conversion) return convert(builder_, inst.op, inst.type, from, x);
  if (inst.arg_count == 1) return arithmetic.apply(inst.op, x);

  const ir::Inst& right = function_[inst.args[1]];
  const bool is_shift = inst.op == Op::Shl || inst.op == Op::LShr || inst.op == Op::AShr;
  if (is_shift && right.op == Op::Broadcast && inst.type.bits() < (builder_.is_avx512() ? 16 : 32)) {
    return shift_by_scalar(arithmetic, inst.op, x, value(right.args[0]));
  }
  if (inst.op == Op::And && right.op == Op::Not && is_general(inst.type) && right.block == inst.block) {
    return arithmetic.and_not(value(right.args[0]), x);
  }
  return arithmetic.apply(inst.op, x, value(inst.args[1]));
}

/// Adding something or nothing is one masked addition, or the subtraction of a mask that is all ones.
/// Gives none for any other sum.
Value OperationSelector::select_conditional_sum(const ir::Inst& inst) {
  const Arithmetic arithmetic(builder_, inst.type);
  for (int side = 0; side < 2; ++side) {
    const ir::Inst& addend = function_[inst.args[side]];
    const bool is_one_or_zero = addend.op == Op::ZExt;
    const bool is_masked = addend.op == Op::Select && function_.constant(addend.args[2]) == 0 && builder_.is_avx512();
    if (!(is_one_or_zero || is_masked) || !type_of(addend.args[0]).is_mask()) continue;
    if (function_[addend.block].loop_depth < function_[inst.block].loop_depth) continue;  // It is made only once.
    const Mask chosen = mask(addend.args[0]);
    const Value rest = value(inst.args[1 - side]);
    if (!builder_.is_avx512()) return arithmetic.apply(Op::Sub, rest, arithmetic.lanes_of(chosen));
    const Value sum = arithmetic.apply(Op::Add, rest, is_masked ? value(addend.args[1]) : arithmetic.constant(1));
    return arithmetic.blend(chosen, sum, rest);
  }
  return Value::none;
}

Value OperationSelector::select_fma(const ir::Inst& inst) {
  std::array<Value, 3> operands{};
  std::array<bool, 3> is_negated{};
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const ir::Inst& operand = function_[inst.args[k]];
    is_negated[k] = operand.op == Op::FNeg;
    operands[k] = value(is_negated[k] ? operand.args[0] : inst.args[k]);
  }
  constexpr Opcode kBySigns[2][2] = {{Opcode::Vfmadd132ps, Opcode::Vfmsub132ps},
                                     {Opcode::Vfnmadd132ps, Opcode::Vfnmsub132ps}};
  const Opcode family = kBySigns[is_negated[0] != is_negated[1]][is_negated[2]];
  return Arithmetic(builder_, inst.type).fused(family, operands[0], operands[1], operands[2]);
}

Value OperationSelector::select_choice(const ir::Inst& inst) {
  const Value if_true = value(inst.args[1]);
  const Value if_false = value(inst.args[2]);
  if (is_general(inst.type))
    return choose(builder_, set_flags(operands_, inst.args[0], inst.block), inst.type, if_true, if_false);
  return Arithmetic(builder_, inst.type).blend(condition_mask(inst.args[0], inst.type, inst.block), if_true, if_false);
}

Mask OperationSelector::condition_mask(ValueId condition, Type type, ir::BlockId user) {
  const ir::Inst& inst = function_[condition];
  if (inst.type.is_vector()) return mask(condition);
  if (inst.op == Op::Not) return mask_not(builder_, condition_mask(inst.args[0], type, user));
  if (!type.is_vector() && inst.block == user && ir::info(inst.op).signature == ir::Signature::FloatCompare) {
    const Value x = value(inst.args[0]);
    return Arithmetic(builder_, type_of(inst.args[0])).compare(inst.op, x, value(inst.args[1]));
  }
  return broadcast_mask(builder_, type.lanes, type.lane_bytes(), value(condition));
}

Value OperationSelector::select_bitcast(const ir::Inst& inst) {
  const Value x = value(inst.args[0]);
  if (is_general(inst.type) == is_general(type_of(inst.args[0]))) return x;
  const int width = std::max(4, inst.type.bytes());
  const Opcode opcode = for_lanes(Opcode::Vmovd, width);
  if (is_general(inst.type)) return builder_.general(Inst(opcode).a(x, 16), width);
  return builder_.vector(Inst(opcode).a(x, width), 16);
}

Value OperationSelector::select_shuffle(const ir::Inst& inst) {
  const int source_lanes = type_of(inst.args[0]).lanes;
  Pattern pattern{.grain = inst.type.lane_bytes(), .count = inst.type.lanes};
  std::copy_n(function_.data.begin() + inst.imm, pattern.count, pattern.lanes.begin());
  pattern = pattern.mapped(
      [&](int lane, int) { return lane < source_lanes ? lane : Pattern::kSecond + lane - source_lanes; });

  // Either end may be a scalar.
  const auto in_vector = [&](ValueId id) {
    const Type type = type_of(id);
    return is_general(type) ? broadcast(builder_, type.with_lanes(2), value(id)) : value(id);
  };
  const Value first = in_vector(inst.args[0]);
  const Value result = shuffle(builder_, pattern, first, in_vector(inst.args[1]));
  return is_general(inst.type) ? extract(builder_, inst.type.with_lanes(2), result, builder_.number(0)) : result;
}

Value OperationSelector::select_lookup(const ir::Inst& inst) {
  const Type index_type = inst.type.with_element(ir::integer_type(inst.type.bits()));
  const Value indices = resize_lanes(builder_, index_type, type_of(inst.args[0]), value(inst.args[0]), false);
  ir::SmallVector<Value, 2> tables;
  for (const ValueId table : function_.args(inst).subspan(1)) tables.push_back(value(table));
  return lookup(builder_, inst.type, indices, type_of(inst.args[1]), tables);
}

Value OperationSelector::select_argument(const ir::Inst& inst) {
  if (inst.type.is_bool()) {
    builder_.emit(Inst(Opcode::Cmp).at(kA, frame_slot(inst.imm), 1).with_imm(0));
    return bool_from(builder_, Condition::NotEqual);
  }
  const bool holds_failure = inst.imm >= ir::frame::kFailureValues && inst.imm < ir::frame::kFirstFree;
  if (holds_failure || operands_.uses.writes_slot(inst.imm)) return load(builder_, inst.type, frame_slot(inst.imm));
  return builder_.homed(operands_.bank_for(inst.type), 8, Home::Argument, inst.imm);
}

Value OperationSelector::select_call(const ir::Inst& inst) {
  constexpr Register kGeneralArguments[] = {kRax, kRdi, kRsi, kRdx, kRcx, kR8, kR9};  // The address comes first.
  builder_.function().has_calls = true;
  int generals = 0;
  int floats = 0;
  for (const ValueId arg : function_.args(inst)) {
    const int reg = type_of(arg).is_float() ? kFirstVector + floats++ : kGeneralArguments[generals++];
    builder_.emit(Inst(Opcode::PassArgument).a(value(arg), 8).with_imm(reg));
  }
  if (inst.type.is_float()) return builder_.vector(Inst(Opcode::Call), 16);
  if (inst.type.is_void()) {
    builder_.emit(Inst(Opcode::Call));
    return Value::none;
  }
  const Value result = builder_.general(Inst(Opcode::Call), 8);
  return inst.type.is_bool() ? extend_scalar(builder_, ir::kI8, result, false) : result;
}

void OperationSelector::select_store(const ir::Inst& inst) {
  const Type type = type_of(inst.args[2]);
  const Address place = address_of(operands_, inst, type.lane_bytes());
  const Value stored = value(inst.args[2]);
  if (inst.arg_count == 4) return store_masked(builder_, type, place, stored, mask(inst.args[3]));
  if ((inst.flags & ir::kStreaming) != 0) return store_streaming(builder_, type, place, stored);
  store(builder_, type, place, stored);
}

Scattered OperationSelector::scattered(const ir::Inst& inst, std::size_t mask_position) {
  Scattered lanes{origin_of(operands_, inst.args[0]), type_of(inst.args[1]), value(inst.args[1]), std::nullopt};
  if (inst.arg_count > mask_position) lanes.mask = mask(inst.args[mask_position]);
  return lanes;
}

}  // namespace lanewise::jit
