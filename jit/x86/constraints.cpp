#include "jit/machine/constraints.h"

#include <algorithm>
#include <utility>

#include "jit/x86/truth_tables.h"

namespace lanewise::jit {
namespace {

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

bool commute(Inst& inst, Slot first, Slot second) {
  if (first > second) std::swap(first, second);
  if (!inst.has(first) || !inst.has(second)) return false;
  if (first == kTied && inst.has(kMask)) return false;
  if (!adapt(inst, first, second)) return false;
  std::swap(inst.values[first], inst.values[second]);
  return true;
}

/// A sum becomes `lea`.
void untie(Inst& inst) {
  Address address{.base = inst.values[kTied]};
  if (inst.has_imm) {
    address.offset = inst.imm;
  } else {
    address.index = inst.values[kA];
  }
  inst.opcode = Opcode::Lea;
  inst.has_imm = false;
  inst.remove(kTied);
  inst.at(kA, address, 0);
}

Register fixed_result(const Inst& inst, Bank bank) {
  if (bank == Bank::Vector) return kFirstVector;
  return is_among(inst.opcode, Opcode::SignedRemainder, Opcode::UnsignedHighProduct) ? kRdx : kRax;
}

}  // namespace lanewise::jit
