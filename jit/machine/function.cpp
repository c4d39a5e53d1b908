#include "jit/machine/function.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace lanewise::jit {
namespace {

/// The runtime gives a large frame a stack of its own.
constexpr std::int64_t kMaxStackBytes = 64 << 20;

/// The forms 132, 213 and 231 differ in which operand is the addend: A, B and the tied one.
void commute_fma(Inst& inst, Slot first, Slot second) {
  constexpr int kTypes = 4;
  constexpr std::array<Slot, 3> kAddends = {kA, kB, kTied};
  const int form = (inst.opcode - Opcode::Vfmadd132ps) / kTypes % 3;
  Slot addend = kAddends[form];
  if (addend == first) {
    addend = second;
  } else if (addend == second) {
    addend = first;
  }
  const auto new_form = static_cast<int>(std::ranges::find(kAddends, addend) - kAddends.begin());
  inst.opcode = inst.opcode + (new_form - form) * kTypes;
}

/// Changes the opcode or the immediate to suit exchanged operands.
bool adapt(Inst& inst, Slot first, Slot second) {
  const Opcode opcode = inst.opcode;
  if (is_among(opcode, Opcode::Vfmadd132ps, Opcode::Vfnmsub231sd)) {
    commute_fma(inst, first, second);
    return true;
  }
  if (is_among(opcode, Opcode::Vpternlogd, Opcode::Vpternlogq)) {
    std::array<int, 3> inputs = kTruthOfOperand;
    std::swap(inputs[first - kTied], inputs[second - kTied]);
    inst.imm = compose_truth(inst.imm, inputs);
    return true;
  }
  if (first == kTied) {
    if (second != kA) return false;
    if (is_among(opcode, Opcode::Vpermt2b, Opcode::Vpermi2q)) {
      const int distance = Opcode::Vpermi2b - Opcode::Vpermt2b;
      inst.opcode = opcode + (opcode < Opcode::Vpermi2b ? distance : -distance);
      return true;
    }
    if (opcode == Opcode::Cmov) inst.condition = !inst.condition;
    return opcode == Opcode::Cmov || (has(opcode, kCommutes) && !inst.has(kB) && inst.memory != kB);
  }
  if (is_among(opcode, Opcode::Vpcmpb, Opcode::Vpcmpuq)) {
    if (inst.imm % 4 != predicate::kEqual) inst.imm ^= 7;  // a < b is not (b <= a).
    return true;
  }
  if (is_among(opcode, Opcode::Vcmpps, Opcode::Vcmpsd)) {
    if (inst.imm % 4 == predicate::kLess || inst.imm % 4 == predicate::kLessOrEqual) inst.imm ^= 15;
    return true;
  }
  return has(opcode, kCommutes);
}

}  // namespace

Inst& Inst::at(Slot slot, const Address& address, int width) {
  remove(slot);
  memory = slot;
  bytes[slot] = static_cast<std::uint8_t>(width);
  segment = address.segment;
  offset = address.offset;
  scale = static_cast<std::uint8_t>(address.scale);
  if (address.base != Value::none) with(kBase, address.base, 8);
  if (address.index != Value::none) with(kIndex, address.index, address.index_bytes);
  return *this;
}

Address Inst::address() const {
  const Value base = has(kBase) ? values[kBase] : Value::none;
  const Value index = has(kIndex) ? values[kIndex] : Value::none;
  return {segment, base, offset, index, scale, bytes[kIndex]};
}

bool commute(Inst& inst, Slot first, Slot second) {
  if (first > second) std::swap(first, second);
  if (!inst.has(first) || !inst.has(second)) return false;
  if (first == kTied && inst.has(kMask)) return false;
  if (!adapt(inst, first, second)) return false;
  std::swap(inst.values[first], inst.values[second]);
  return true;
}

bool computes_same(const Inst& made, const Inst& inst, int bytes) {
  if (made.opcode != inst.opcode || made.imm != inst.imm || made.has_memory() || inst.has_memory()) return false;
  if (made.present != (inst.present | 1U << kDef) || made.bytes[kDef] != bytes) return false;
  for (const int slot : inst.uses()) {
    if (made.values[slot] != inst.values[slot] || made.bytes[slot] != inst.bytes[slot]) return false;
  }
  return true;
}

Register fixed_result(const Inst& inst, Bank bank) {
  if (bank == Bank::Vector) return kFirstVector;
  return is_among(inst.opcode, Opcode::SignedRemainder, Opcode::UnsignedHighProduct) ? kRdx : kRax;
}

int compose_truth(int table, const std::array<int, 3>& inputs) {
  int result = 0;
  for (int row = 0; row < 8; ++row) {
    const int index = (inputs[0] >> row & 1) << 2 | (inputs[1] >> row & 1) << 1 | (inputs[2] >> row & 1);
    result |= (table >> index & 1) << row;
  }
  return result;
}

bool flags_may_be_live(const Function& function, std::uint32_t position) {
  constexpr std::uint32_t kReach = 16;
  for (const std::uint32_t end = position + kReach; position < end; ++position) {
    const Opcode opcode = function.insts[position].opcode;
    if (has(opcode, kReadsFlags)) return true;
    if (has(opcode, kSetsFlags) || opcode == Opcode::Jump || opcode == Opcode::Return) return false;
  }
  return true;
}

std::int32_t Function::reserve_stack(std::int64_t bytes, int alignment) {
  const std::int32_t start = (stack_bytes + alignment - 1) / alignment * alignment;
  if (bytes > kMaxStackBytes - start) throw std::length_error("the kernel needs more than 64 MB of stack");
  stack_bytes = start + static_cast<std::int32_t>(bytes);
  stack_alignment = std::max(stack_alignment, alignment);
  return start;
}

}  // namespace lanewise::jit
