#pragma once

#include <array>
#include <vector>

#include "jit/allocate/liveness.h"
#include "jit/allocate/next_uses.h"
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

/// The registers at a loop's header. Its residents are the values from outside the loop that are among them.
struct LoopEntry {
  RegisterFile file;
  ir::SmallVector<Register, 16> phis;
  RegisterSet phi_registers = 0;
};

/// Follows the registers along the allocator's walk. It chooses which to give and which to empty, and records the
/// moves and spills that this takes, before the current instruction.
class Tracker {
 public:
  Tracker(Function& function, const Liveness& liveness);

  std::uint32_t block() const { return block_; }
  std::uint32_t position() const { return position_; }
  void set_block(std::uint32_t block) { block_ = block; }
  void set_position(std::uint32_t position) { position_ = position; }

  const RegisterFile& file() const { return file_; }
  /// Or `kAtHome`.
  Register register_of(Value value) const { return states_[value].reg; }
  RegisterSet allocatable() const { return allocatable_; }
  RegisterSet usable(Value value) const { return allocatable_ & registers_of(function_.values[value].bank); }
  LoopEntry& entry_of(std::uint32_t loop) { return loop_entries_[loop]; }
  /// Of the innermost loop around the current block.
  bool is_resident(Value value) const;

  /// These change what the registers hold, and add no moves.
  void occupy(Register reg, Value value, bool is_dirty);
  void release(Register reg);
  void adopt(const RegisterFile& file);
  /// Notes where a value is born: at home only for a phi.
  void define(Register reg, Value value);

  /// Where a value last was; for a loop's phis and residents, where the header has it.
  Register usual(Value value) const { return states_[value].usual; }
  void set_usual(Value value, Register reg) { states_[value].usual = reg; }
  /// The usual register of the value, or of the phi that it flows into.
  Register preferred(Value value) const;
  Register choose(Value value, RegisterSet free) const;
  /// Gives an empty register, emptying one that is not `pinned` if it must.
  Register take(Value value, RegisterSet allowed, RegisterSet pinned);
  Register victim(RegisterSet candidates);

  bool needs_store_here(Register reg);
  void evict(Register reg);
  void relocate(Register reg, RegisterSet allowed);
  void move(Value value, Register to, Register from);
  /// After the walk: adds the spills that `needs_store_here` chose to do at definitions, and sorts all moves.
  void add_stores_at_definitions();

 private:
  struct ValueState {
    Register reg = kAtHome;
    Register usual = kAtHome;
    Register defined_in = kAtHome;
    bool is_stored_at_definition = false;
  };

  Function& function_;
  const Liveness& liveness_;
  NextUses next_uses_;
  RegisterSet allocatable_;
  ir::Table<Value, ValueState> states_;
  RegisterFile file_;
  std::vector<LoopEntry> loop_entries_;
  std::uint32_t block_ = 0;
  std::uint32_t position_ = 0;
  std::vector<Value> stored_at_definition_;
};

}  // namespace lanewise::jit
