// Allocation within a block.

#include "jit/allocate/allocator.h"

namespace lanewise::jit {

void Allocator::allocate_block() {
  const Block& block = function_.blocks[block_];
  for (position_ = block.begin; position_ + 1 < block.end; ++position_) {
    Inst& inst = function_.insts[position_];
    if (inst.opcode == Opcode::PassArgument) {
      allocate_call();
    } else {
      allocate(inst);
    }
  }
}

void Allocator::allocate(Inst& inst) {
  dying_.clear();
  for (const int slot : SetBits(liveness_.dying_slots(position_) & ~1U)) dying_.push_back(inst.values[slot]);
  order_operands(inst);

  const RegisterSet clobbered = clobbers(inst);
  const RegisterSet allowed = ~clobbered & encodable(inst);
  for (const Register reg : SetBits(clobbered & file_.occupied)) relocate(reg, allowed);
  pinned_ = 0;
  for (const int slot : inst.uses()) {
    if (const Register reg = states_[inst.values[slot]].reg; reg != kAtHome) pinned_ |= only(reg);
  }
  for (const int slot : SetBits(inst.present & ~(1U << kDef | 1U << kTied))) {
    const Value value = inst.values[slot];
    const RegisterSet suitable = slot == kIndex ? allowed & index_registers() : allowed;
    Register reg = states_[value].reg;
    if (!contains(suitable, reg) && (reg != kAtHome || !should_fold(inst, Slot(slot)))) reg = bring(value, suitable);
    inst.registers[slot] = reg;
  }

  Register result = inst.has(kTied) ? tie(inst, allowed) : kAtHome;
  for (const Value value : dying_) {
    if (states_[value].reg != kAtHome) release(states_[value].reg);
  }
  if (!inst.has(kDef)) return;
  pinned_ = 0;  // Sources are read before the result is written.
  if (clobbered != 0) result = fixed_result(inst, Bank::General);
  if (result == kAtHome) {
    const RegisterSet suitable = allowed & usable(inst.values[kDef]);
    if ((suitable & ~file_.occupied) == 0) evict(victim(suitable));
    result = choose(inst.values[kDef], suitable & ~file_.occupied);
  }
  define(inst, result);
}

/// Ties an operand that may be overwritten, and puts last one that is in memory.
void Allocator::order_operands(Inst& inst) {
  if (inst.has(kTied)) {
    const Register wish = preferred(inst.values[kDef]);
    const auto merit = [&](Slot slot) {
      const Register reg = states_[inst.values[slot]].reg;
      if (reg == kAtHome) return 1;  // The copy is then a load, which it might have needed anyway.
      if (!dies(inst.values[slot])) return 0;
      return reg == wish ? 3 : 2;
    };
    for (const Slot slot : {kA, kB}) {
      if (inst.has(slot) && merit(slot) > merit(kTied)) commute(inst, kTied, slot);
    }
    if (can_untie(inst) && merit(kTied) != 1) {
      const bool can_reach_wish = merit(kTied) == 2 && contains(usable(inst.values[kDef]) & ~file_.occupied, wish);
      if (merit(kTied) == 0 || can_reach_wish) untie(inst);
    }
  }
  if (inst.has(kA) && inst.has(kB) && states_[inst.values[kA]].reg == kAtHome &&
      states_[inst.values[kB]].reg != kAtHome) {
    commute(inst, kA, kB);
  }
}

bool Allocator::should_fold(const Inst& inst, Slot slot) const {
  if (!has(inst.opcode, kFolds) || inst.has_memory() || slot != inst.last_source()) return false;
  const Value value = inst.values[slot];
  const ValueInfo& info = function_.values[value];
  const bool has_room = (usable(value) & ~file_.occupied) != 0;
  switch (info.home) {
    case Home::Slot:
    case Home::Data: break;
    case Home::Argument:
      if (inst.bytes[slot] > 8) return false;
      break;
    case Home::Constant:
      if (info.bank != Bank::Vector || (info.bits == 0 && has_room)) return false;
      break;
    default: return false;
  }
  if (inst.bytes[slot] > info.bytes) return false;
  for (const int other : inst.uses()) {
    if (other != slot && inst.values[other] == value) return false;
  }
  // Operands may have been exchanged since liveness was found, so this is a guess; either choice is correct.
  const bool is_needed_soon = (liveness_.slots_last_in_block(position_) >> slot & 1) == 0 && !dies(value);
  return !has_room || !is_needed_soon;
}

Register Allocator::bring(Value value, RegisterSet allowed) {
  const Register reg = take(value, allowed);
  const Register from = states_[value].reg;
  move(value, reg, from);
  if (from != kAtHome) release(from);
  occupy(reg, value, contains(file_.dirty, from));
  pinned_ |= only(reg);
  return reg;
}

/// Gives the register of the result, holding the tied operand.
Register Allocator::tie(Inst& inst, RegisterSet allowed) {
  const Value value = inst.values[kTied];
  const Register from = states_[value].reg;
  Register reg = from;
  if (!contains(allowed, from) || !dies(value)) {
    reg = take(inst.values[kDef], allowed);
    const bool is_free_to_make = function_.values[value].home == Home::Constant && function_.values[value].bits == 0;
    move(value, reg, is_free_to_make ? kAtHome : from);
  }
  inst.registers[kTied] = reg;
  return reg;
}

void Allocator::define(Inst& inst, Register reg) {
  const Value value = inst.values[kDef];
  inst.registers[kDef] = reg;
  occupy(reg, value, true);
  states_[value].defined_in = reg;
  states_[value].usual = reg;
  // The other inputs of a phi that is yet to be placed should follow this one.
  if (const Value phi = liveness_.destination(value); phi != Value::none && preferred(phi) == kAtHome) {
    states_[phi].usual = reg;
  }
  if ((liveness_.dying_slots(position_) & 1) != 0) release(reg);
}

void Allocator::allocate_call() {
  dying_.clear();
  std::uint32_t call = position_;
  for (; function_.insts[call].opcode == Opcode::PassArgument; ++call) {
    Inst& argument = function_.insts[call];
    const Value value = argument.values[kA];
    argument.registers[kA] = static_cast<Register>(argument.imm);
    copies_.add({argument.registers[kA], value}, {states_[value].reg, value});
    if (liveness_.dying_slots(call) != 0) dying_.push_back(value);
  }
  // Saving a value leaves it in its old register too, where the copies expect it.
  for (const Register reg : SetBits(file_.occupied & ~kCalleeSaved)) {
    if (!dies(file_.values[reg])) relocate(reg, kCalleeSaved);
  }
  copies_.emit(position_, 0);
  for (const Value value : dying_) {
    if (states_[value].reg != kAtHome) release(states_[value].reg);
  }
  position_ = call;
  Inst& inst = function_.insts[call];
  if (inst.has(kDef)) define(inst, fixed_result(inst, function_.values[inst.values[kDef]].bank));
}

}  // namespace lanewise::jit
