#include "jit/x86/select/arithmetic.h"

#include <bit>
#include <stdexcept>
#include <utility>

#include "jit/x86/select/floats.h"
#include "jit/x86/select/integers.h"
#include "jit/x86/select/masks.h"
#include "jit/x86/select/scalars.h"

namespace lanewise::jit {

Value complemented(const Builder& builder, Value value) {
  const Inst* inst = builder.definition(value);
  if (inst == nullptr) return Value::none;
  const bool is_xor = is_among(inst->opcode, Opcode::Vpxord, Opcode::Vxorpd);
  const bool is_not = is_among(inst->opcode, Opcode::Knotb, Opcode::Knotq);
  return is_not || (is_xor && builder.is_constant(inst->values[kB], -1)) ? inst->values[kA] : Value::none;
}

Value Arithmetic::real(double value) const {
  if (bits() == 64) return constant(std::bit_cast<std::int64_t>(value));
  return constant(std::bit_cast<std::int32_t>(static_cast<float>(value)));
}

Value Arithmetic::apply(Op op, Value x, Value y) const {
  if (is_general(type_)) return scalar_operation(builder_, type_, op, x, y);
  switch (op) {
    case Op::And:
      if (const Value inverse = complemented(builder_, x); inverse != Value::none) return and_not(inverse, y);
      if (const Value inverse = complemented(builder_, y); inverse != Value::none) return and_not(inverse, x);
      return logic(Opcode::Vpandd, x, y);
    case Op::Or: return logic(Opcode::Vpord, x, y);
    case Op::Xor: return logic(Opcode::Vpxord, x, y);
    case Op::Not:
      if (const Value inverse = complemented(builder_, x); inverse != Value::none) return inverse;
      return logic(Opcode::Vpxord, x, constant(-1));
    default: return type_.is_float() ? float_operation(*this, op, x, y) : integer_operation(*this, op, x, y);
  }
}

Value Arithmetic::and_not(Value x, Value y) const {
  if (is_general(type_)) return builder_.general(Inst(Opcode::Andn).a(x, width_).b(y, width_), width_);
  return logic(Opcode::Vpandnd, x, y);
}

Value Arithmetic::logic(Opcode first, Value x, Value y) const {
  const auto left = builder_.constant(x, type_);
  const auto right = builder_.constant(y, type_);
  if (left && right && first == Opcode::Vpxord) return constant(*left ^ *right);
  if (left && right && first == Opcode::Vpandd) return constant(*left & *right);
  return inst(first + (bits() == 64 ? 1 : 0) + (type_.is_float() ? 2 : 0), x, y);
}

Value Arithmetic::composed(Op op, Value x, Value y) const {
  switch (op) {
    case Op::Rotl: {
      const auto count = builder_.constant(y, type_);
      const Value rest = count ? constant(bits() - *count % bits()) : apply(Op::Sub, constant(0), y);
      const Value low = apply(Op::LShr, x, rest);
      return apply(Op::Or, apply(Op::Shl, x, y), low);
    }
    case Op::UAddSat: return apply(Op::Add, x, apply(Op::UMin, y, apply(Op::Not, x)));
    case Op::USubSat: return apply(Op::Sub, apply(Op::UMax, x, y), y);
    case Op::UAvg: {
      const Value half_difference = apply(Op::LShr, apply(Op::Xor, x, y), 1);
      return apply(Op::Sub, apply(Op::Or, x, y), half_difference);
    }
    case Op::SAddSat:
    case Op::SSubSat: {
      const Value wrapped = apply(op == Op::SAddSat ? Op::Add : Op::Sub, x, y);
      const Value signs_differ = apply(Op::Xor, x, y);
      const Value sign_changed = apply(Op::Xor, x, wrapped);
      const Value overflow =
          op == Op::SAddSat ? and_not(signs_differ, sign_changed) : apply(Op::And, signs_differ, sign_changed);
      const Value limit = apply(Op::Add, apply(Op::LShr, x, bits() - 1), ir::signed_max(type_));
      const Value change = apply(Op::Xor, wrapped, limit);
      return apply(Op::Xor, wrapped, apply(Op::And, change, apply(Op::AShr, overflow, bits() - 1)));
    }
    default: throw std::logic_error("the target does not support this operation on vectors");
  }
}

Value Arithmetic::fused(Opcode first, Value x, Value y, Value z) const {
  constexpr int kTo231 = 8;
  const int bytes = type_.is_vector() ? width_ : type_.bytes();
  return builder_.vector(Inst(for_floats(first + kTo231, type_)).tied(z, bytes).a(x, bytes).b(y, bytes), bytes);
}

Mask Arithmetic::compare_floats(int predicate, Value x, Value y) const {
  const int bytes = type_.is_vector() ? width_ : type_.bytes();
  const Inst inst = Inst(for_floats(Opcode::Vcmpps, type_)).a(x, bytes).b(y, bytes).with_imm(predicate);
  if (builder_.is_avx512()) return {builder_.mask(inst), type_.lanes};
  return {builder_.vector(inst, bytes), type_.lanes, type_.lane_bytes()};
}

Mask Arithmetic::compare(Op op, Value x, Value y) const {
  int code = predicate::kEqual;
  if (op == Op::Ne || op == Op::FNe) code = predicate::kNotEqual;
  if (op == Op::SLt || op == Op::ULt || op == Op::FLt) code = predicate::kLess;
  if (op == Op::SLe || op == Op::ULe || op == Op::FLe) code = predicate::kLessOrEqual;
  if (type_.is_float()) return compare_floats(code, x, y);
  if (!builder_.is_avx512()) return compare_into_vector(op, x, y);

  if ((op == Op::Eq || op == Op::Ne) && builder_.is_constant(y, 0)) {
    y = x;
    if (const Inst* both = builder_.definition(x);
        both != nullptr && is_among(both->opcode, Opcode::Vpandd, Opcode::Vpandq)) {
      x = both->values[kA];
      y = both->values[kB];
    }
    const Opcode test = for_lanes(op == Op::Eq ? Opcode::Vptestnmb : Opcode::Vptestmb, type_);
    return {builder_.mask(Inst(test).a(x, width_).b(y, width_)), type_.lanes};
  }
  const Opcode opcode = for_lanes(op == Op::ULt || op == Op::ULe ? Opcode::Vpcmpub : Opcode::Vpcmpb, type_);
  return {builder_.mask(Inst(opcode).a(x, width_).b(y, width_).with_imm(code)), type_.lanes};
}

std::optional<std::int64_t> Arithmetic::constant_addend(Value sum) const {
  const Inst* inst = builder_.local_definition(sum);
  if (inst == nullptr || inst->opcode != for_lanes(Opcode::Vpaddb, type_)) return std::nullopt;
  return builder_.constant(inst->values[kB], type_);
}

/// To flip the sign is to add it, which may join an addition that is there already.
Value Arithmetic::with_sign_flipped(Value x) const {
  const auto addend = constant_addend(x);
  if (!addend) return apply(Op::Xor, x, ir::signed_min(type_));
  return apply(Op::Add, builder_.definition(x)->values[kA], *addend ^ ir::signed_min(type_));
}

/// AVX2 has only "equal" and "signed greater".
Mask Arithmetic::compare_into_vector(Op op, Value x, Value y) const {
  const auto made = [&](Value value) { return Mask{value, type_.lanes, type_.lane_bytes()}; };
  const auto opposite = [&](Op other, Value a, Value b) {
    return mask_not(builder_, compare_into_vector(other, a, b));
  };
  const auto left = builder_.constant(x, type_);
  const auto right = builder_.constant(y, type_);
  switch (op) {
    case Op::Eq: return made(family(Opcode::Vpcmpeqb, x, y));
    case Op::Ne: return opposite(Op::Eq, x, y);
    case Op::SLt: return made(family(Opcode::Vpcmpgtb, y, x));
    case Op::SLe:
      if (left && *left != ir::signed_min(type_)) return compare_into_vector(Op::SLt, constant(*left - 1), y);
      if (right && *right != ir::signed_max(type_)) return compare_into_vector(Op::SLt, x, constant(*right + 1));
      return opposite(Op::SLt, y, x);
    case Op::ULe:
      if (right && *right != -1 && *right != INT64_MAX && constant_addend(x)) {
        return compare_into_vector(Op::ULt, x, constant(*right + 1));
      }
      if (lacks_64()) return opposite(Op::ULt, y, x);
      return compare_into_vector(Op::Eq, apply(Op::UMin, x, y), x);
    default: {
      if (!lacks_64() && !left && !right) return opposite(Op::ULe, y, x);
      const Value flipped = with_sign_flipped(x);
      return compare_into_vector(Op::SLt, flipped, with_sign_flipped(y));
    }
  }
}

Value Arithmetic::blend(Mask mask, Value if_true, Value if_false) const {
  if (builder_.is_poison(if_true)) return if_false;
  if (builder_.is_poison(if_false)) return if_true;
  if (const Value inverse = complemented(builder_, mask.value); inverse != Value::none) {
    mask.value = inverse;
    std::swap(if_true, if_false);
  }
  if (builder_.is_avx512()) {
    const Opcode opcode = for_lanes(type_.is_float() ? Opcode::Vblendmps : Opcode::Vpblendmb, type_);
    return builder_.vector(Inst(opcode).a(if_false, width_).b(if_true, width_).masked(mask.value), width_);
  }
  const Value lanes = lanes_of(mask);
  if (builder_.is_constant(if_false, 0)) return apply(Op::And, lanes, if_true);
  if (builder_.is_constant(if_true, 0)) return and_not(lanes, if_false);
  const Opcode opcode = bits() <= 16 ? Opcode::Vpblendvb : for_lanes(Opcode::Vblendvps, type_);
  return builder_.vector(Inst(opcode).a(if_false, width_).b(if_true, width_).with(kC, lanes, width_), width_);
}

Value Arithmetic::lanes_of(Mask mask) const {
  if (!builder_.is_avx512()) return with_lane_bytes(builder_, mask, type_.lane_bytes()).value;
  return builder_.vector(Inst(for_lanes(Opcode::Vpmovm2b, type_)).a(mask.value, 8), width_);
}

}  // namespace lanewise::jit
