#include "jit/x86/select/floats.h"

namespace lanewise::jit {

Value float_operation(const Arithmetic& lanes, Op op, Value x, Value y) {
  Builder& builder = lanes.builder();
  const Type type = lanes.type();
  const int bytes = type.is_vector() ? lanes.width() : type.bytes();
  const auto binary = [&](Opcode first, Value a, Value b) {
    return builder.vector(Inst(for_floats(first, type)).a(a, bytes).b(b, bytes), bytes);
  };
  // A scalar form also copies the upper lanes of some register. Naming `x` there adds no dependence.
  const auto unary = [&](Opcode first) {
    Inst inst(for_floats(first, type));
    inst.a(x, bytes);
    return type.is_vector() ? inst : inst.b(x, bytes);
  };
  const auto round = [&](int mode) {
    constexpr int kQuietly = 8;
    return builder.vector(unary(Opcode::Vroundps).with_imm(kQuietly | mode), bytes);
  };
  const std::int64_t magnitude = ir::signed_max(type);
  switch (op) {
    case Op::FAdd: return binary(Opcode::Vaddps, x, y);
    case Op::FSub: return binary(Opcode::Vsubps, x, y);
    case Op::FMul: return binary(Opcode::Vmulps, x, y);
    case Op::FDiv: return binary(Opcode::Vdivps, x, y);
    // These give their second operand unless the first is strictly beyond it.
    case Op::FMin: return binary(Opcode::Vminps, y, x);
    case Op::FMax: return binary(Opcode::Vmaxps, y, x);
    case Op::FNeg: return lanes.apply(Op::Xor, x, ~magnitude);
    case Op::FAbs: return lanes.apply(Op::And, x, magnitude);
    case Op::CopySign: {
      const Value sign = lanes.and_not(lanes.constant(magnitude), y);
      return lanes.apply(Op::Or, lanes.apply(Op::And, x, magnitude), sign);
    }
    case Op::Sqrt: return builder.vector(unary(Opcode::Vsqrtps), bytes);
    case Op::Round: return round(0);
    case Op::Floor: return round(1);
    case Op::Ceil: return round(2);
    default: return round(3);
  }
}

}  // namespace lanewise::jit
