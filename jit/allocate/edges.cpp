// Allocation between blocks: what the registers hold where paths meet, and the moves that make it so.

#include <algorithm>

#include "jit/allocate/allocator.h"

namespace lanewise::jit {

void Allocator::enter_block() {
  const Block& block = function_.blocks[block_];
  if (block.predecessors.size() > 1) return function_.is_header(block_) ? enter_loop() : enter_join();
  if (block.predecessors.empty()) return;
  if (block.predecessors[0] + 1 != block_) adopt(exits_[block.predecessors[0]]);
  for (const Register reg : SetBits(file_.occupied)) {
    if (!liveness_.is_live_in(block_, file_.values[reg])) release(reg);
  }
}

void Allocator::leave_block() {
  const Block& block = function_.blocks[block_];
  exits_[block_] = file_;
  if (block.successors.size() != 1 || block.successors[0] > block_) return;
  const LoopEntry& entry = loop_entries_[block.loop];
  connect(block.successors[0], entry.file, entry.phis);
}

void Allocator::switch_to_end_of(std::uint32_t block) {
  block_ = block;
  position_ = function_.blocks[block].end - 1;
  adopt(exits_[block]);
}

void Allocator::enter_join() {
  const std::uint32_t join = block_;
  const Block& block = function_.blocks[join];
  const auto heat = [&](std::uint32_t id) { return std::pair(!function_.blocks[id].cold, id); };
  const std::uint32_t leader = std::ranges::max(block.predecessors, {}, heat);
  switch_to_end_of(leader);

  RegisterFile file = file_;
  for (const Register reg : SetBits(file.occupied)) {
    const Value value = file.values[reg];
    bool is_kept = liveness_.is_live_in(join, value);
    // Other hot paths should not load what may never be used.
    if (is_kept && !contains(file.dirty, reg)) {
      const auto lacks = [&](std::uint32_t id) { return !function_.blocks[id].cold && !exits_[id].holds(reg, value); };
      is_kept = std::ranges::none_of(block.predecessors, lacks) || is_resident(value);
    }
    if (!is_kept) file.occupied &= ~only(reg);
  }
  ir::SmallVector<Register, 16> places(block.phi_count, kAtHome);
  place_phis(join, 0, file, places);
  for (const std::uint32_t predecessor : block.predecessors) {
    switch_to_end_of(predecessor);
    connect(join, file, places);
  }
  start(join, file, places);
}

void Allocator::enter_loop() {
  const std::uint32_t header = block_;
  const Block& block = function_.blocks[header];
  const Loop& loop = function_.loops[block.loop];
  LoopEntry& entry = loop_entries_[block.loop];
  switch_to_end_of(block.predecessors[0]);

  const RegisterSet clobbered = weigh_invariants(loop);
  arrivals_.clear();
  for (const Bank bank : {Bank::General, Bank::Vector, Bank::Mask}) choose_residents(loop, bank, clobbered, entry.file);
  for (const Value value : invariants_) states_[value].weight = 0;
  entry.phis.resize(block.phi_count, kAtHome);
  place_phis(header, clobbered, entry.file, entry.phis);
  for (const Value value : arrivals_) {
    const RegisterSet free = usable(value) & ~clobbered & ~entry.file.occupied;
    if (free != 0) entry.file.put(choose(value, free), value, false);
  }
  for (const Register reg : entry.phis) entry.phi_registers |= reg == kAtHome ? 0 : only(reg);
  for (const Register reg : SetBits(entry.file.occupied)) states_[entry.file.values[reg]].usual = reg;

  connect(header, entry.file, entry.phis);
  start(header, entry.file, entry.phis);
}

/// Lists the values from outside that might stay in registers, and gives the registers that the loop destroys.
RegisterSet Allocator::weigh_invariants(const Loop& loop) {
  constexpr float kIterations = 8;
  constexpr int kDeepest = 8;
  constexpr float kUnused = 0.01F;
  invariants_.clear();
  const auto weigh = [&](Value value, float weight) {
    const ValueInfo& info = function_.values[value];
    if (loop.contains(info.block) || info.home == Home::Poison) return;
    if (states_[value].weight == 0) invariants_.push_back(value);
    states_[value].weight += weight;
  };

  RegisterSet clobbered = 0;
  for (std::uint32_t id = loop.header; id <= loop.latch; ++id) {
    const Block& block = function_.blocks[id];
    if (block.cold && !function_.blocks[loop.header].cold) continue;
    float frequency = 1;
    for (int depth = std::min(function_.loops[block.loop].depth - loop.depth, kDeepest); depth > 0; --depth) {
      frequency *= kIterations;
    }
    for (std::uint32_t position = block.begin; position < block.end; ++position) {
      const Inst& inst = function_.insts[position];
      clobbered |= clobbers(inst);
      const bool folds = has(inst.opcode, kFolds) && !inst.has_memory();
      for (const int slot : inst.uses()) weigh(inst.values[slot], folds && slot <= kB ? frequency : 2 * frequency);
    }
  }
  for (const Register reg : SetBits(file_.occupied)) {
    const Value value = file_.values[reg];
    const bool is_worth_keeping = contains(file_.dirty, reg) || is_resident(value);
    if (is_worth_keeping && liveness_.is_live_in(loop.header, value)) weigh(value, kUnused);
  }
  std::ranges::sort(invariants_, [&](Value a, Value b) {
    return states_[a].weight != states_[b].weight ? states_[a].weight > states_[b].weight : a < b;
  });
  return clobbered;
}

/// Gives the heaviest invariants the registers that the loop's own values leave over.
void Allocator::choose_residents(const Loop& loop, Bank bank, RegisterSet clobbered, RegisterFile& file) {
  const auto in_bank = [&](Value value) { return function_.values[value].bank == bank; };
  const auto wanted = static_cast<int>(std::ranges::count_if(invariants_, in_bank));
  if (wanted == 0) return;

  int pressure = 0;
  for (std::uint32_t id = loop.header; id <= loop.latch; ++id) {
    if (function_.blocks[id].cold && !function_.blocks[loop.header].cold) continue;
    pressure = std::max(pressure, liveness_.pressure(id)[static_cast<int>(bank)]);
  }
  const int own = pressure - liveness_.count_live_in(loop.header)[static_cast<int>(bank)];
  const RegisterSet safe = allocatable_ & registers_of(bank) & ~clobbered;
  int room = std::popcount(safe) - own;
  const bool is_crowded = wanted > room;
  // The invariants that are left out need a register to pass through.
  const auto is_used = [&](Value value) { return in_bank(value) && states_[value].weight >= 1; };
  if (std::ranges::count_if(invariants_, is_used) > room) --room;

  for (const Value value : invariants_) {
    if (!in_bank(value) || room-- <= 0) continue;
    const Register reg = states_[value].reg;
    if (contains(safe, reg)) {
      // If it may be evicted after all, a store before the loop is better than one inside.
      const std::uint32_t origin = function_.values[value].block;
      const bool stores_early = is_crowded && origin != kNone && function_.blocks[origin].loop != kNone &&
                                !function_.loops[function_.blocks[origin].loop].contains(loop.header);
      file.put(reg, value, contains(file_.dirty, reg) && !stores_early);
    } else {
      arrivals_.push_back(value);
    }
  }
}

/// The current block is the predecessor that should need no moves.
void Allocator::place_phis(std::uint32_t block, RegisterSet avoided, RegisterFile& file, std::span<Register> places) {
  const auto phis = function_.phis_of(function_.blocks[block]);
  const auto place = [&](std::size_t k, Register reg) {
    if (places[k] != kAtHome || !contains(allocatable_ & ~file.occupied, reg)) return;
    places[k] = reg;
    file.put(reg, phis[k].value, true);
  };
  const std::uint32_t edge = function_.blocks[block_].edge;
  // A join that flows into a loop's phi would have to move there sooner or later.
  for (std::size_t k = 0; k < phis.size() && !function_.is_header(block); ++k) {
    const Value destination = liveness_.destination(phis[k].value);
    if (destination != Value::none && function_.values[destination].block < block) place(k, states_[destination].usual);
  }
  for (std::size_t k = 0; k < phis.size(); ++k) {
    const Register reg = states_[function_.input(phis[k], edge)].reg;
    if (!contains(avoided, reg)) place(k, reg);
  }
  for (std::size_t k = 0; k < phis.size(); ++k) {
    if (places[k] != kAtHome) continue;
    const RegisterSet suitable = usable(phis[k].value);
    RegisterSet free = suitable & ~file.occupied;
    if ((free & ~avoided) != 0) free &= ~avoided;
    if (const RegisterSet clean = suitable & ~file.dirty; free == 0 && clean != 0) {
      free = only(first_of(clean));
      file.occupied &= ~free;
    }
    if (free != 0) place(k, choose(phis[k].value, free));
  }
}

/// Ends the current block with the moves that turn its registers into `file`.
void Allocator::connect(std::uint32_t target, const RegisterFile& file, std::span<const Register> phi_places) {
  const auto phis = function_.phis_of(function_.blocks[target]);
  RegisterSet carried = file.occupied;
  for (std::size_t k = 0; k < phis.size(); ++k) {
    const Value input = function_.input(phis[k], function_.blocks[block_].edge);
    copies_.add({phi_places[k], phis[k].value}, {states_[input].reg, input});
    if (phi_places[k] != kAtHome) carried &= ~only(phi_places[k]);
  }
  RegisterSet may_stay_dirty = 0;
  for (const Register reg : SetBits(carried)) {
    const Value value = file.values[reg];
    const Register from = states_[value].reg;
    if (from != reg) copies_.add({reg, value}, {from, value});
    if (from != kAtHome && contains(file.dirty, reg)) may_stay_dirty |= only(from);
  }
  for (const Register reg : SetBits(file_.occupied & file_.dirty & ~may_stay_dirty)) {
    const Value value = file_.values[reg];
    if (liveness_.is_live_in(target, value) && needs_store_here(reg)) move(value, kAtHome, reg);
  }
  copies_.emit(position_, allocatable_ & ~file.occupied & (function_.used_registers | ~kCalleeSaved));
}

void Allocator::start(std::uint32_t block, const RegisterFile& file, std::span<const Register> phi_places) {
  block_ = block;
  adopt(file);
  const auto phis = function_.phis_of(function_.blocks[block]);
  for (std::size_t k = 0; k < phis.size(); ++k) {
    ValueState& state = states_[phis[k].value];
    state.defined_in = phi_places[k];
    state.usual = phi_places[k];
  }
}

}  // namespace lanewise::jit
