#include "jit/allocate/tracker.h"

#include <algorithm>

namespace lanewise::jit {

Tracker::Tracker(Function& function, const Liveness& liveness)
    : function_(function),
      liveness_(liveness),
      next_uses_(function),
      allocatable_(function.registers & ~only(frame_register(function))),
      states_(function.values.size()),
      loop_entries_(function.loops.size()) {}

void Tracker::occupy(Register reg, Value value, bool is_dirty) {
  file_.put(reg, value, is_dirty);
  states_[value].reg = reg;
  function_.used_registers |= only(reg);
}

void Tracker::release(Register reg) {
  states_[file_.values[reg]].reg = kAtHome;
  file_.occupied &= ~only(reg);
}

void Tracker::define(Register reg, Value value) {
  states_[value].defined_in = reg;
  states_[value].usual = reg;
}

void Tracker::adopt(const RegisterFile& file) {
  for (const Register reg : SetBits(file_.occupied)) states_[file_.values[reg]].reg = kAtHome;
  file_ = file;
  for (const Register reg : SetBits(file_.occupied)) states_[file_.values[reg]].reg = reg;
  function_.used_registers |= file.occupied;
}

Register Tracker::preferred(Value value) const {
  constexpr int kLongestChain = 6;  // Phis can flow into each other in a circle.
  for (int step = 0; step < kLongestChain && value != Value::none; ++step) {
    if (states_[value].usual != kAtHome) return states_[value].usual;
    value = liveness_.destination(value);
  }
  return kAtHome;
}

Register Tracker::choose(Value value, RegisterSet free) const {
  if (const Register wish = preferred(value); contains(free, wish)) return wish;
  const auto avoid = [&](RegisterSet set) {
    if ((free & ~set) != 0) free &= ~set;
  };
  if (const std::uint32_t loop = function_.blocks[block_].loop; loop != kNone) {
    avoid(loop_entries_[loop].file.occupied);
  }
  avoid(kCalleeSaved & ~function_.used_registers);
  return first_of(free);
}

Register Tracker::take(Value value, RegisterSet allowed, RegisterSet pinned) {
  allowed &= usable(value);
  if (const RegisterSet free = allowed & ~file_.occupied; free != 0) return choose(value, free);
  const Register reg = victim(allowed & ~pinned);
  relocate(reg, hard_to_encode() & ~allowed);
  return reg;
}

bool Tracker::is_resident(Value value) const {
  const std::uint32_t loop = function_.blocks[block_].loop;
  if (loop == kNone) return false;
  const LoopEntry& entry = loop_entries_[loop];
  const RegisterSet residents = entry.file.occupied & ~entry.phi_registers & usable(value);
  for (const Register reg : SetBits(residents)) {
    if (entry.file.values[reg] == value) return true;
  }
  return false;
}

/// Belady's rule, but a value that is already at its home, and so needs no store, counts as twice as far away.
Register Tracker::victim(RegisterSet candidates) {
  const std::uint32_t loop = function_.blocks[block_].loop;
  const std::uint32_t loop_end = loop == kNone ? kNone : function_.blocks[function_.loops[loop].latch].end;
  Register best = first_of(candidates);
  std::uint64_t furthest = 0;
  for (const Register reg : SetBits(candidates)) {
    const Value value = file_.values[reg];
    std::uint64_t use = next_uses_.after(value, position_);
    if (use >= loop_end && loop != kNone) {
      use = loop_entries_[loop].file.holds(reg, value) ? loop_end : use + function_.insts.size();
    }
    const bool is_clean = !contains(file_.dirty, reg) || states_[value].is_stored_at_definition;
    const std::uint64_t distance = (use - position_) * (is_clean ? 2 : 1);
    if (distance > furthest) {
      furthest = distance;
      best = reg;
    }
  }
  return best;
}

/// Arranges for the value in `reg` to be at its home. One store after its definition serves every path, so that is
/// chosen unless the definition may run more often than this point.
bool Tracker::needs_store_here(Register reg) {
  const Value value = file_.values[reg];
  if (!contains(file_.dirty, reg) || states_[value].is_stored_at_definition) return false;
  const Block& origin = function_.blocks[function_.values[value].block];
  const bool has_left_loop = origin.loop != kNone && !function_.loops[origin.loop].contains(block_);
  if (has_left_loop || (function_.blocks[block_].cold && !origin.cold && origin.loop != kNone)) return true;
  states_[value].is_stored_at_definition = true;
  stored_at_definition_.push_back(value);
  return false;
}

void Tracker::evict(Register reg) {
  if (needs_store_here(reg)) move(file_.values[reg], kAtHome, reg);
  release(reg);
}

/// Frees `reg`, keeping its value in another register if an `allowed` one is free.
void Tracker::relocate(Register reg, RegisterSet allowed) {
  const Value value = file_.values[reg];
  const RegisterSet free = allowed & usable(value) & ~file_.occupied;
  if (free == 0 || function_.values[value].home != Home::Slot) return evict(reg);
  const Register to = choose(value, free);
  move(value, to, reg);
  release(reg);
  occupy(to, value, contains(file_.dirty, reg));
}

void Tracker::move(Value value, Register to, Register from) {
  if (function_.values[value].home != Home::Poison) function_.moves.push_back({position_, value, to, from});
}

void Tracker::add_stores_at_definitions() {
  std::vector<Move> stores;
  for (const Value value : stored_at_definition_) {
    const ValueInfo& info = function_.values[value];
    const std::uint32_t before = info.definition == kNone ? function_.blocks[info.block].begin : info.definition + 1;
    stores.push_back({before, value, kAtHome, states_[value].defined_in});
  }
  function_.moves.insert(function_.moves.begin(), stores.begin(), stores.end());
  std::ranges::stable_sort(function_.moves, {}, &Move::before);
}

}  // namespace lanewise::jit
