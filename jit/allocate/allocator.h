#pragma once

#include <array>
#include <vector>

#include "jit/allocate/liveness.h"
#include "jit/allocate/parallel_copy.h"
#include "jit/machine/constraints.h"

namespace lanewise::jit {

/// What the registers hold at one point. A live value is in one of them at most, and otherwise at its home.
struct RegisterFile {
  std::array<Value, kRegisterCount> values;
  RegisterSet occupied = 0;
  RegisterSet dirty = 0;  // Their values may be missing from their homes.

  void put(Register reg, Value value, bool is_dirty) {
    values[reg] = value;
    occupied |= only(reg);
    dirty = is_dirty ? dirty | only(reg) : dirty & ~only(reg);
  }
  bool holds(Register reg, Value value) const { return contains(occupied, reg) && values[reg] == value; }
};

/// The machinery of `allocate_registers`: instructions.cpp works within a block, and edges.cpp between blocks.
class Allocator {
 public:
  explicit Allocator(Function& function);
  void run();

 private:
  struct ValueState {
    Register reg = kAtHome;
    Register usual = kAtHome;       // Where it last was; for a loop's phis and residents, where the header has it.
    Register defined_in = kAtHome;  // At home only for a phi.
    bool is_stored_at_definition = false;
    float weight = 0;  // Only while a loop's residents are being chosen.
  };
  /// The registers at a loop's header.
  struct LoopEntry {
    RegisterFile file;
    ir::SmallVector<Register, 16> phis;
    RegisterSet phi_registers = 0;
  };

  // allocate.cpp: the state of the registers.
  RegisterSet usable(Value value) const { return allocatable_ & registers_of(function_.values[value].bank); }
  void occupy(Register reg, Value value, bool is_dirty);
  void release(Register reg);
  void adopt(const RegisterFile& file);
  Register preferred(Value value) const;
  Register choose(Value value, RegisterSet free) const;
  Register take(Value value, RegisterSet allowed);
  Register victim(RegisterSet candidates);
  std::uint32_t next_use(Value value);
  void index_uses();
  bool is_resident(Value value) const;
  bool needs_store_here(Register reg);
  void evict(Register reg);
  void relocate(Register reg, RegisterSet allowed);
  void move(Value value, Register to, Register from);
  void add_stores_at_definitions();

  // instructions.cpp.
  void allocate_block();
  void allocate(Inst& inst);
  void allocate_call();
  void order_operands(Inst& inst);
  bool dies(Value value) const { return dying_.contains(value); }
  bool should_fold(const Inst& inst, Slot slot) const;
  Register bring(Value value, RegisterSet allowed);
  Register tie(Inst& inst, RegisterSet allowed);
  void define(Inst& inst, Register reg);

  // edges.cpp.
  void enter_block();
  void enter_join();
  void enter_loop();
  void leave_block();
  void switch_to_end_of(std::uint32_t block);
  RegisterSet weigh_invariants(const Loop& loop);
  void choose_residents(const Loop& loop, Bank bank, RegisterSet clobbered, RegisterFile& file);
  void place_phis(std::uint32_t block, RegisterSet avoided, RegisterFile& file, std::span<Register> places);
  void connect(std::uint32_t target, const RegisterFile& file, std::span<const Register> phi_places);
  void start(std::uint32_t block, const RegisterFile& file, std::span<const Register> phi_places);

  Function& function_;
  const Liveness liveness_;
  ParallelCopy copies_;
  RegisterSet allocatable_;
  ir::Table<Value, ValueState> states_;
  RegisterFile file_;
  std::vector<RegisterFile> exits_;  // By block.
  std::vector<LoopEntry> loop_entries_;
  std::uint32_t block_ = 0;
  std::uint32_t position_ = 0;
  RegisterSet pinned_ = 0;           // The operands of the current instruction.
  ir::SmallVector<Value, 8> dying_;  // Those of them that nothing needs afterwards.
  std::vector<Value> invariants_;    // Of the loop being entered, the heaviest first.
  std::vector<Value> arrivals_;      // Those of them that are to be loaded before it.
  std::vector<Value> stored_at_definition_;
  /// The positions of each value's uses, made only once something must be evicted.
  std::vector<std::uint32_t> use_starts_;
  std::vector<std::uint32_t> use_positions_;
};

}  // namespace lanewise::jit
