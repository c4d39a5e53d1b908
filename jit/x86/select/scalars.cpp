#include "jit/x86/select/scalars.h"

#include <utility>

#include "jit/x86/select/arithmetic.h"
#include "jit/x86/select/known_bits.h"

namespace lanewise::jit {
namespace {

std::optional<std::int64_t> immediate(const Builder& builder, Type type, Value value) {
  const auto known = builder.constant(value, type);
  return known && fits_imm(*known) ? known : std::nullopt;
}

Condition compare_floats(Builder& builder, Op op, Type type, Value x, Value y) {
  // An unordered result reads as below and equal, so the comparison is turned round to ask "above".
  const int bytes = type.bytes();
  builder.set_flags(Inst(for_lanes(Opcode::Vucomiss, type)).a(y, bytes).b(x, bytes));
  if (op == Op::FLt) return Condition::Above;
  if (op == Op::FLe) return Condition::AboveOrEqual;
  if (x == y) return op == Op::FEq ? Condition::NoParity : Condition::Parity;
  const Value equal = bool_from(builder, Condition::Equal);
  const Value ordered = bool_from(builder, Condition::NoParity);
  const Condition both = test_bools(builder, equal, ordered);
  return op == Op::FEq ? both : !both;
}

Condition condition_for(Op op, bool is_swapped) {
  switch (op) {
    case Op::Eq: return Condition::Equal;
    case Op::Ne: return Condition::NotEqual;
    case Op::SLt: return is_swapped ? Condition::Greater : Condition::Less;
    case Op::SLe: return is_swapped ? Condition::GreaterOrEqual : Condition::LessOrEqual;
    case Op::ULt: return is_swapped ? Condition::Above : Condition::Below;
    default: return is_swapped ? Condition::AboveOrEqual : Condition::BelowOrEqual;
  }
}

Value two_address(Builder& builder, Opcode opcode, Type type, Value x, Value y) {
  const int width = general_width(type);
  if (has(opcode, kCommutes) && immediate(builder, type, x)) std::swap(x, y);
  Inst inst(opcode);
  inst.tied(x, width);
  if (const auto imm = immediate(builder, type, y)) {
    inst.with_imm(*imm);
  } else if (y != Value::none) {
    inst.a(y, width);
  }
  return builder.general(inst, width);
}

Value sum(Builder& builder, Type type, Value x, Value y) {
  for (int turn = 0; turn < 2 && !builder.constant(x, type) && !builder.constant(y, type); ++turn) {
    const Inst* shift = builder.local_definition(y);
    if (shift != nullptr && shift->opcode == Opcode::Shl && shift->imm <= 3 && shift->bytes[kDef] >= type.bytes()) {
      const Address address{.base = x, .index = shift->values[kTied], .scale = 1 << shift->imm};
      return builder.general(Inst(Opcode::Lea).at(kA, address, 0), general_width(type));
    }
    std::swap(x, y);
  }
  return two_address(builder, Opcode::Add, type, x, y);
}

/// In at most two steps of a cycle each, where `imul` takes three cycles; or else none.
Value product_by_shifts(Builder& builder, Type type, Value x, std::uint64_t factor) {
  const Arithmetic own(builder, type);
  const auto shifted = [&](Value value, std::uint64_t power) {
    return power == 1 ? value : own.apply(Op::Shl, value, std::countr_zero(power));
  };
  const std::uint64_t odd = factor >> std::countr_zero(factor);
  if (odd == 1) return shifted(x, factor);
  if (odd == 3 || odd == 5 || odd == 9) {
    const Address address{.base = x, .index = x, .scale = static_cast<int>(odd - 1)};
    return shifted(builder.general(Inst(Opcode::Lea).at(kA, address, 0), own.width()), factor / odd);
  }
  if (std::has_single_bit(factor - 1)) return own.apply(Op::Add, shifted(x, factor - 1), x);
  if (std::has_single_bit(factor + 1) && type.bits() >= 32) return own.apply(Op::Sub, shifted(x, factor + 1), x);
  return Value::none;
}

Value product(Builder& builder, Type type, Value x, Value y) {
  const int width = general_width(type);
  if (immediate(builder, type, x)) std::swap(x, y);
  const auto factor = immediate(builder, type, y);
  if (!factor) return two_address(builder, Opcode::Imul, type, x, y);
  const Value quick = *factor > 0 ? product_by_shifts(builder, type, x, *factor) : Value::none;
  if (quick != Value::none) return quick;
  return builder.general(Inst(Opcode::Imul).a(x, width).with_imm(*factor), width);
}

/// Fills the bits that a general instruction reads.
Value filled(Builder& builder, Type type, Value x, bool is_signed) {
  return type.bits() < 32 ? extend_scalar(builder, type, x, is_signed) : x;
}

/// Two shifts one way are one, as after the high half of a product.
Value shift_by_constant(Builder& builder, Opcode opcode, int width, Value x, std::int64_t count) {
  if (const Inst* first = builder.local_definition(x); first != nullptr && first->opcode == opcode) {
    const int first_width = first->bytes[kDef];
    const bool loses_nothing = first_width == width || (opcode == Opcode::Shr && significant_bits(builder, x) <= 32);
    if (loses_nothing && first->imm + count < 8 * first_width) {
      const Inst both = Inst(opcode).tied(first->values[kTied], first_width).with_imm(first->imm + count);
      return builder.general(both, first_width);
    }
  }
  return builder.general(Inst(opcode).tied(x, width).with_imm(count), width);
}

Value shift_scalar(Builder& builder, Op op, Type type, Value x, Value count) {
  const int width = general_width(type);
  const int step = op == Op::Shl ? 0 : op == Op::LShr ? 1 : 2;
  if (op != Op::Shl) x = filled(builder, type, x, op == Op::AShr);
  if (const auto known = builder.constant(count, type)) {
    return shift_by_constant(builder, Opcode::Shl + step, width, x, *known & (type.bits() - 1));
  }
  count = with_same_low_bits(builder, count, log2_of(type.bits()));
  if (type.bits() < 32) count = Arithmetic(builder, type).apply(Op::And, count, type.bits() - 1);
  return builder.general(Inst(Opcode::Shlx + step).a(x, width).b(count, width), width);
}

Value divide(Builder& builder, Op op, Type type, Value x, Value y) {
  const bool is_signed = op == Op::SDiv || op == Op::SRem;
  const int width = general_width(type);
  const Opcode opcode = Opcode::SignedQuotient + (static_cast<int>(op) - static_cast<int>(Op::SDiv));
  x = filled(builder, type, x, is_signed);
  y = filled(builder, type, y, is_signed);
  return builder.general(Inst(opcode).a(x, width).b(y, width), width);
}

Value count_bits(Builder& builder, Op op, Type type, Value x) {
  const Arithmetic word(builder, ir::kI32);
  const int width = general_width(type);
  const bool is_narrow = type.bits() < 32;
  if (op == Op::Ctz) {
    if (is_narrow) x = word.apply(Op::Or, x, std::int64_t{1} << type.bits());
    return builder.general(Inst(Opcode::Tzcnt).a(x, width), width);
  }
  const Opcode opcode = op == Op::Clz ? Opcode::Lzcnt : Opcode::Popcnt;
  const Value count = builder.general(Inst(opcode).a(filled(builder, type, x, false), width), width);
  return op == Op::Clz && is_narrow ? word.apply(Op::Add, count, type.bits() - 32) : count;
}

Value wide_product(Builder& builder, Type type, Value x, Value y, bool is_signed) {
  x = extend_scalar(builder, type, x, is_signed);
  y = extend_scalar(builder, type, y, is_signed);
  return product(builder, ir::kI64, x, y);
}

Value conjunction(Builder& builder, Type type, Value x, Value y) {
  if (builder.is_constant(y, 0xFFFFFFFF)) return extend_scalar(builder, ir::kI32, x, false);
  if (type.bits() >= 32 && builder.is_constant(y, 0xFF)) return extend_scalar(builder, ir::kI8, x, false);
  const int width = general_width(type);
  for (const auto& [word, less] : {std::pair(x, y), std::pair(y, x)}) {
    const Inst* step = builder.local_definition(less);
    const bool subtracts_one = step != nullptr && step->opcode == Opcode::Add && step->has_imm && step->imm == -1;
    if (subtracts_one && step->values[kTied] == word && step->bytes[kDef] >= width) {
      return builder.general(Inst(Opcode::Blsr).a(word, width), width);
    }
  }
  return two_address(builder, Opcode::And, type, x, y);
}

}  // namespace

Condition compare_scalars(Builder& builder, Op op, Type type, Value x, Value y) {
  if (type.is_float()) return compare_floats(builder, op, type, x, y);
  const bool is_swapped = immediate(builder, type, x).has_value();
  if (is_swapped) std::swap(x, y);
  const int bytes = type.bytes();
  const auto imm = immediate(builder, type, y);
  if (imm) {
    // Also against zero: on recent Intel cores, a `cmov` waits a cycle longer for the flags of `test`.
    builder.set_flags(Inst(Opcode::Cmp).a(x, bytes).with_imm(*imm));
  } else {
    builder.set_flags(Inst(Opcode::Cmp).a(x, bytes).b(y, bytes));
  }
  return condition_for(op, is_swapped);
}

Condition test_bits(Builder& builder, Type type, Value x, Value y) {
  if (const auto imm = immediate(builder, type, y)) {
    // Intel's decoders stall on an immediate of 16 bits.
    const bool widens = type == ir::kI16;
    builder.set_flags(Inst(Opcode::Test).a(x, widens ? 4 : type.bytes()).with_imm(widens ? *imm & 0xFFFF : *imm));
  } else {
    builder.set_flags(Inst(Opcode::Test).a(x, type.bytes()).b(y, type.bytes()));
  }
  return Condition::NotEqual;
}

Condition test_bools(Builder& builder, Value x, Value y) {
  return test_bits(builder, ir::kI8, with_same_low_bits(builder, x, 8), with_same_low_bits(builder, y, 8));
}

Value bool_from(Builder& builder, Condition condition) {
  const Value low_byte = builder.general(Inst(Opcode::Set).when(condition), 1);
  return builder.general(Inst(Opcode::Movzx).a(low_byte, 1), 4);
}

Value choose(Builder& builder, Condition condition, Type type, Value if_true, Value if_false) {
  const int width = general_width(type);
  return builder.general(Inst(Opcode::Cmov).when(condition).tied(if_false, width).a(if_true, width), width);
}

Value extend_scalar(Builder& builder, Type from, Value x, bool is_signed) {
  if (from == ir::kI64) return x;
  if (from.is_bool()) return is_signed ? two_address(builder, Opcode::Neg, ir::kI64, x, Value::none) : x;
  if (const auto known = builder.constant(x, from)) {
    return builder.number(is_signed ? *known : static_cast<std::int64_t>(ir::as_unsigned(from, *known)));
  }
  const int bytes = from.bytes();
  if (significant_bits(builder, x) <= from.bits() - (is_signed ? 1 : 0)) return x;
  if (is_signed) return builder.general(Inst(bytes == 4 ? Opcode::Movsxd : Opcode::Movsx).a(x, bytes), 8);
  return builder.general(Inst(bytes == 4 ? Opcode::Mov : Opcode::Movzx).a(x, bytes), 4);
}

Value scalar_operation(Builder& builder, Type type, Op op, Value x, Value y) {
  const Arithmetic own(builder, type);
  const Arithmetic wide(builder, ir::kI64);
  const auto binary = [&](Opcode opcode) { return two_address(builder, opcode, type, x, y); };
  const auto pick_x_if = [&](Op comparison, Value left, Value right) {
    return choose(builder, compare_scalars(builder, comparison, type, left, right), type, x, y);
  };
  switch (op) {
    case Op::Add: return sum(builder, type, x, y);
    case Op::Sub:
      if (builder.is_constant(x, 0)) return two_address(builder, Opcode::Neg, type, y, Value::none);
      return binary(Opcode::Sub);
    case Op::Mul: return product(builder, type, x, y);
    case Op::SDiv:
    case Op::UDiv:
    case Op::SRem:
    case Op::URem: return divide(builder, op, type, x, y);
    case Op::And: return conjunction(builder, type, x, y);
    case Op::Or: return binary(Opcode::Or);
    case Op::Xor: return binary(Opcode::Xor);
    case Op::Not: return type.is_bool() ? own.apply(Op::Xor, x, 1) : binary(Opcode::Not);
    case Op::Shl:
    case Op::LShr:
    case Op::AShr: return shift_scalar(builder, op, type, x, y);
    case Op::Rotl:
      if (const auto count = builder.constant(y, type); count && type.bits() >= 32) {
        return builder.general(
            Inst(Opcode::Rorx).a(x, own.width()).with_imm((type.bits() - *count % type.bits()) % type.bits()),
            own.width());
      }
      return own.composed(op, x, y);
    case Op::SMin: return pick_x_if(Op::SLt, x, y);
    case Op::SMax: return pick_x_if(Op::SLt, y, x);
    case Op::UMin: return pick_x_if(Op::ULt, x, y);
    case Op::UMax: return pick_x_if(Op::ULt, y, x);
    case Op::Abs: return own.apply(Op::SMax, x, own.apply(Op::Sub, own.constant(0), x));
    case Op::Popcount:
    case Op::Clz:
    case Op::Ctz: return count_bits(builder, op, type, x);
    case Op::SMulHi:
    case Op::UMulHi:
      if (type.bits() < 64)
        return wide.apply(Op::LShr, wide_product(builder, type, x, y, op == Op::SMulHi), type.bits());
      return builder.general(
          Inst(op == Op::SMulHi ? Opcode::SignedHighProduct : Opcode::UnsignedHighProduct).a(x, 8).b(y, 8), 8);
    case Op::MulRound15:
      return wide.apply(Op::AShr, wide.apply(Op::Add, wide_product(builder, type, x, y, true), 0x4000), 15);
    case Op::SMulLow32:
    case Op::UMulLow32: return wide_product(builder, ir::kI32, x, y, op == Op::SMulLow32);
    default: return own.composed(op, x, y);
  }
}

}  // namespace lanewise::jit
