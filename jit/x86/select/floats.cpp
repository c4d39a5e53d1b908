// Float arithmetic, scalar and vector.

#include <bit>

#include "jit/x86/select/arithmetic.h"

namespace lanewise::jit {

Value Arithmetic::real(double value) const {
  if (bits() == 64) return constant(std::bit_cast<std::int64_t>(value));
  return constant(std::bit_cast<std::int32_t>(static_cast<float>(value)));
}

Value Arithmetic::floating(Op op, Value x, Value y) const {
  const int bytes = type_.is_vector() ? width_ : type_.bytes();
  const auto binary = [&](Opcode first, Value a, Value b) {
    return builder_.vector(Inst(for_floats(first, type_)).a(a, bytes).b(b, bytes), bytes);
  };
  // A scalar form also copies the upper lanes of some register. Naming `x` there adds no dependence.
  const auto unary = [&](Opcode first) {
    Inst inst(for_floats(first, type_));
    inst.a(x, bytes);
    return type_.is_vector() ? inst : inst.b(x, bytes);
  };
  const auto round = [&](int mode) {
    constexpr int kQuietly = 8;
    return builder_.vector(unary(Opcode::Vroundps).with_imm(kQuietly | mode), bytes);
  };
  const std::int64_t magnitude = ir::signed_max(type_);
  switch (op) {
    case Op::FAdd: return binary(Opcode::Vaddps, x, y);
    case Op::FSub: return binary(Opcode::Vsubps, x, y);
    case Op::FMul: return binary(Opcode::Vmulps, x, y);
    case Op::FDiv: return binary(Opcode::Vdivps, x, y);
    // These give their second operand unless the first is strictly beyond it.
    case Op::FMin: return binary(Opcode::Vminps, y, x);
    case Op::FMax: return binary(Opcode::Vmaxps, y, x);
    case Op::FNeg: return apply(Op::Xor, x, ~magnitude);
    case Op::FAbs: return apply(Op::And, x, magnitude);
    case Op::CopySign: {
      const Value sign = and_not(constant(magnitude), y);
      return apply(Op::Or, apply(Op::And, x, magnitude), sign);
    }
    case Op::Sqrt: return builder_.vector(unary(Opcode::Vsqrtps), bytes);
    case Op::Round: return round(0);
    case Op::Floor: return round(1);
    case Op::Ceil: return round(2);
    default: return round(3);
  }
}

Value Arithmetic::fused(Opcode first, Value x, Value y, Value z) const {
  constexpr int kTo231 = 8;
  const int bytes = type_.is_vector() ? width_ : type_.bytes();
  return builder_.vector(Inst(for_floats(first + kTo231, type_)).tied(z, bytes).a(x, bytes).b(y, bytes), bytes);
}

}  // namespace lanewise::jit
