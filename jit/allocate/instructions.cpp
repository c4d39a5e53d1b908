#include "jit/allocate/instructions.h"

namespace lanewise::jit {
namespace {

class InstructionAllocator {
 public:
  InstructionAllocator(Function& function, const Liveness& liveness, Tracker& tracker, ParallelCopy& copies)
      : function_(function), liveness_(liveness), tracker_(tracker), copies_(copies) {}

  void run() {
    const Block& block = function_.blocks[tracker_.block()];
    tracker_.set_position(block.begin);
    while (tracker_.position() + 1 < block.end) {
      Inst& inst = function_.insts[tracker_.position()];
      if (inst.opcode == Opcode::PassArgument) {
        allocate_call();
      } else {
        allocate(inst);
      }
      tracker_.set_position(tracker_.position() + 1);
    }
  }

 private:
  bool dies(Value value) const { return dying_.contains(value); }

  void allocate(Inst& inst) {
    dying_.clear();
    const unsigned dying_sources = liveness_.dying_slots(tracker_.position()) & ~1U;
    for (const int slot : SetBits(dying_sources)) dying_.push_back(inst.values[slot]);
    order_operands(inst);

    const RegisterSet clobbered = clobbers(inst);
    const RegisterSet allowed = ~clobbered & encodable(inst);
    for (const Register reg : SetBits(clobbered & tracker_.file().occupied)) tracker_.relocate(reg, allowed);
    pinned_ = 0;
    for (const int slot : inst.uses()) {
      if (const Register reg = tracker_.register_of(inst.values[slot]); reg != kAtHome) pinned_ |= only(reg);
    }
    for (const int slot : SetBits(inst.present & ~(1U << kDef | 1U << kTied))) {
      const Value value = inst.values[slot];
      const RegisterSet suitable = slot == kIndex ? allowed & index_registers() : allowed;
      Register reg = tracker_.register_of(value);
      if (!contains(suitable, reg) && (reg != kAtHome || !should_fold(inst, Slot(slot)))) reg = bring(value, suitable);
      inst.registers[slot] = reg;
    }

    Register result = inst.has(kTied) ? tie(inst, allowed) : kAtHome;
    for (const Value value : dying_) {
      if (tracker_.register_of(value) != kAtHome) tracker_.release(tracker_.register_of(value));
    }
    if (!inst.has(kDef)) return;
    pinned_ = 0;  // Sources are read before the result is written.
    if (clobbered != 0) result = fixed_result(inst, Bank::General);
    if (result == kAtHome) {
      const RegisterSet suitable = allowed & tracker_.usable(inst.values[kDef]);
      if ((suitable & ~tracker_.file().occupied) == 0) tracker_.evict(tracker_.victim(suitable));
      result = tracker_.choose(inst.values[kDef], suitable & ~tracker_.file().occupied);
    }
    define(inst, result);
  }

  /// Ties an operand that may be overwritten, and puts last one that is in memory.
  void order_operands(Inst& inst) {
    if (inst.has(kTied)) {
      const Register wish = tracker_.preferred(inst.values[kDef]);
      const auto merit = [&](Slot slot) {
        const Register reg = tracker_.register_of(inst.values[slot]);
        if (reg == kAtHome) return 1;  // The copy is then a load, which it might have needed anyway.
        if (!dies(inst.values[slot])) return 0;
        return reg == wish ? 3 : 2;
      };
      for (const Slot slot : {kA, kB}) {
        if (inst.has(slot) && merit(slot) > merit(kTied)) commute(inst, kTied, slot);
      }
      if (can_untie(inst) && merit(kTied) != 1) {
        const bool can_reach_wish =
            merit(kTied) == 2 && contains(tracker_.usable(inst.values[kDef]) & ~tracker_.file().occupied, wish);
        if (merit(kTied) == 0 || can_reach_wish) untie(inst);
      }
    }
    if (inst.has(kA) && inst.has(kB) && tracker_.register_of(inst.values[kA]) == kAtHome &&
        tracker_.register_of(inst.values[kB]) != kAtHome) {
      commute(inst, kA, kB);
    }
  }

  bool should_fold(const Inst& inst, Slot slot) const {
    if (!has(inst.opcode, kFolds) || inst.has_memory() || slot != inst.last_source()) return false;
    const Value value = inst.values[slot];
    const ValueInfo& info = function_.values[value];
    const bool has_room = (tracker_.usable(value) & ~tracker_.file().occupied) != 0;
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
    const bool is_needed_soon = (liveness_.slots_last_in_block(tracker_.position()) >> slot & 1) == 0 && !dies(value);
    return !has_room || !is_needed_soon;
  }

  Register bring(Value value, RegisterSet allowed) {
    const Register reg = tracker_.take(value, allowed, pinned_);
    const Register from = tracker_.register_of(value);
    tracker_.move(value, reg, from);
    if (from != kAtHome) tracker_.release(from);
    tracker_.occupy(reg, value, contains(tracker_.file().dirty, from));
    pinned_ |= only(reg);
    return reg;
  }

  /// Gives the register of the result, holding the tied operand.
  Register tie(Inst& inst, RegisterSet allowed) {
    const Value value = inst.values[kTied];
    const Register from = tracker_.register_of(value);
    Register reg = from;
    if (!contains(allowed, from) || !dies(value)) {
      reg = tracker_.take(inst.values[kDef], allowed, pinned_);
      const bool is_free_to_make = function_.values[value].home == Home::Constant && function_.values[value].bits == 0;
      tracker_.move(value, reg, is_free_to_make ? kAtHome : from);
    }
    inst.registers[kTied] = reg;
    return reg;
  }

  void define(Inst& inst, Register reg) {
    const Value value = inst.values[kDef];
    inst.registers[kDef] = reg;
    tracker_.occupy(reg, value, true);
    tracker_.define(reg, value);
    // The other inputs of a phi that is yet to be placed should follow this one.
    if (const Value phi = liveness_.destination(value); phi != Value::none && tracker_.preferred(phi) == kAtHome) {
      tracker_.set_usual(phi, reg);
    }
    if ((liveness_.dying_slots(tracker_.position()) & 1) != 0) tracker_.release(reg);
  }

  /// Takes the arguments and the call together, and leaves the tracker at the call.
  void allocate_call() {
    dying_.clear();
    std::uint32_t call = tracker_.position();
    for (; function_.insts[call].opcode == Opcode::PassArgument; ++call) {
      Inst& argument = function_.insts[call];
      const Value value = argument.values[kA];
      argument.registers[kA] = static_cast<Register>(argument.imm);
      copies_.add({argument.registers[kA], value}, {tracker_.register_of(value), value});
      if (liveness_.dying_slots(call) != 0) dying_.push_back(value);
    }
    // Saving a value leaves it in its old register too, where the copies expect it.
    for (const Register reg : SetBits(tracker_.file().occupied & ~kCalleeSaved)) {
      if (!dies(tracker_.file().values[reg])) tracker_.relocate(reg, kCalleeSaved);
    }
    copies_.emit(tracker_.position(), 0);
    for (const Value value : dying_) {
      if (tracker_.register_of(value) != kAtHome) tracker_.release(tracker_.register_of(value));
    }
    tracker_.set_position(call);
    Inst& inst = function_.insts[call];
    if (inst.has(kDef)) define(inst, fixed_result(inst, function_.values[inst.values[kDef]].bank));
  }

  Function& function_;
  const Liveness& liveness_;
  Tracker& tracker_;
  ParallelCopy& copies_;
  RegisterSet pinned_ = 0;           // The operands of the current instruction.
  ir::SmallVector<Value, 8> dying_;  // Those of them that nothing needs afterwards.
};

}  // namespace

void allocate_instructions(Function& function, const Liveness& liveness, Tracker& tracker, ParallelCopy& copies) {
  InstructionAllocator(function, liveness, tracker, copies).run();
}

}  // namespace lanewise::jit
