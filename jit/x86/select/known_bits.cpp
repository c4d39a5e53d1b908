#include "jit/x86/select/known_bits.h"

#include <bit>

namespace lanewise::jit {
namespace {

int bits_of_constant(std::int64_t number) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(number)));
}

int significant_bits(const Builder& builder, Value value, int depth) {
  if (const auto known = builder.constant(value, ir::kI64)) return bits_of_constant(*known);
  const Inst* inst = builder.definition(value);
  // Writing less than four bytes leaves the rest as it was.
  if (inst == nullptr || inst->opcode == Opcode::Call || inst->bytes[kDef] < 4) return 64;
  const int written = 8 * inst->bytes[kDef];
  const auto of = [&](Slot slot) {
    const bool can_look = depth > 0 && inst->has(slot);
    return can_look ? std::min(written, significant_bits(builder, inst->values[slot], depth - 1)) : written;
  };
  const auto of_second = [&] { return inst->has_imm ? std::min(written, bits_of_constant(inst->imm)) : of(kA); };
  switch (inst->opcode) {
    case Opcode::Movzx: return std::min(8 * inst->bytes[kA], of(kA));
    case Opcode::And: return std::min(of(kTied), of_second());
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::Cmov: return std::max(of(kTied), of_second());
    case Opcode::Add: return std::min(written, std::max(of(kTied), of_second()) + 1);
    case Opcode::Shl: return std::min(written, of(kTied) + inst->imm);
    case Opcode::Shr: return std::max(0, of(kTied) - inst->imm);
    case Opcode::Popcnt:
    case Opcode::Lzcnt:
    case Opcode::Tzcnt: return bits_of_constant(written);
    default: return written;
  }
}

}  // namespace

int significant_bits(const Builder& builder, Value value) {
  constexpr int kDepth = 3;
  return significant_bits(builder, value, kDepth);
}

Value with_same_low_bits(const Builder& builder, Value value, int bits) {
  const std::int64_t low_bits = (std::int64_t{1} << bits) - 1;
  while (const Inst* inst = builder.local_definition(value)) {
    if (is_among(inst->opcode, Opcode::Mov, Opcode::Movsxd) && inst->has(kA) && 8 * inst->bytes[kA] >= bits) {
      value = inst->values[kA];
    } else if (inst->opcode == Opcode::And && inst->has_imm && (inst->imm & low_bits) == low_bits) {
      value = inst->values[kTied];
    } else {
      break;
    }
  }
  return value;
}

}  // namespace lanewise::jit
