#include "jit/allocate/edges.h"

#include <algorithm>

namespace lanewise::jit {

void Edges::enter_block() {
  const Block& block = function_.blocks[tracker_.block()];
  if (block.predecessors.size() > 1) return function_.is_header(tracker_.block()) ? enter_loop() : enter_join();
  if (block.predecessors.empty()) return;
  if (block.predecessors[0] + 1 != tracker_.block()) tracker_.adopt(exits_[block.predecessors[0]]);
  for (const Register reg : SetBits(tracker_.file().occupied)) {
    if (!liveness_.is_live_in(tracker_.block(), tracker_.file().values[reg])) tracker_.release(reg);
  }
}

void Edges::leave_block() {
  const Block& block = function_.blocks[tracker_.block()];
  exits_[tracker_.block()] = tracker_.file();
  if (block.successors.size() != 1 || block.successors[0] > tracker_.block()) return;
  const LoopEntry& entry = tracker_.entry_of(block.loop);
  connect(block.successors[0], entry.file, entry.phis);
}

void Edges::switch_to_end_of(std::uint32_t block) {
  tracker_.set_block(block);
  tracker_.set_position(function_.blocks[block].end - 1);
  tracker_.adopt(exits_[block]);
}

void Edges::enter_join() {
  const std::uint32_t join = tracker_.block();
  const Block& block = function_.blocks[join];
  const auto heat = [&](std::uint32_t id) { return std::pair(!function_.blocks[id].cold, id); };
  const std::uint32_t leader = std::ranges::max(block.predecessors, {}, heat);
  switch_to_end_of(leader);

  RegisterFile file = tracker_.file();
  for (const Register reg : SetBits(file.occupied)) {
    const Value value = file.values[reg];
    bool is_kept = liveness_.is_live_in(join, value);
    // Other hot paths should not load what may never be used.
    if (is_kept && !contains(file.dirty, reg)) {
      const auto lacks = [&](std::uint32_t id) { return !function_.blocks[id].cold && !exits_[id].holds(reg, value); };
      is_kept = std::ranges::none_of(block.predecessors, lacks) || tracker_.is_resident(value);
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

void Edges::enter_loop() {
  const std::uint32_t header = tracker_.block();
  const Block& block = function_.blocks[header];
  const Loop& loop = function_.loops[block.loop];
  LoopEntry& entry = tracker_.entry_of(block.loop);
  switch_to_end_of(block.predecessors[0]);

  const RegisterSet clobbered = residents_.keep(loop, entry.file);
  entry.phis.resize(block.phi_count, kAtHome);
  place_phis(header, clobbered, entry.file, entry.phis);
  residents_.add_arrivals(clobbered, entry.file);
  for (const Register reg : entry.phis) entry.phi_registers |= reg == kAtHome ? 0 : only(reg);
  for (const Register reg : SetBits(entry.file.occupied)) tracker_.set_usual(entry.file.values[reg], reg);

  connect(header, entry.file, entry.phis);
  start(header, entry.file, entry.phis);
}

/// The current block is the predecessor that should need no moves.
void Edges::place_phis(std::uint32_t block, RegisterSet avoided, RegisterFile& file, std::span<Register> places) {
  const auto phis = function_.phis_of(function_.blocks[block]);
  const auto place = [&](std::size_t k, Register reg) {
    if (places[k] != kAtHome || !contains(tracker_.allocatable() & ~file.occupied, reg)) return;
    places[k] = reg;
    file.put(reg, phis[k].value, true);
  };
  const std::uint32_t edge = function_.blocks[tracker_.block()].edge;
  // A join that flows into a loop's phi would have to move there sooner or later.
  for (std::size_t k = 0; k < phis.size() && !function_.is_header(block); ++k) {
    const Value destination = liveness_.destination(phis[k].value);
    if (destination != Value::none && function_.values[destination].block < block)
      place(k, tracker_.usual(destination));
  }
  for (std::size_t k = 0; k < phis.size(); ++k) {
    const Register reg = tracker_.register_of(function_.input(phis[k], edge));
    if (!contains(avoided, reg)) place(k, reg);
  }
  for (std::size_t k = 0; k < phis.size(); ++k) {
    if (places[k] != kAtHome) continue;
    const RegisterSet suitable = tracker_.usable(phis[k].value);
    RegisterSet free = suitable & ~file.occupied;
    if ((free & ~avoided) != 0) free &= ~avoided;
    if (const RegisterSet clean = suitable & ~file.dirty; free == 0 && clean != 0) {
      free = only(first_of(clean));
      file.occupied &= ~free;
    }
    if (free != 0) place(k, tracker_.choose(phis[k].value, free));
  }
}

/// Ends the current block with the moves that turn its registers into `file`.
void Edges::connect(std::uint32_t target, const RegisterFile& file, std::span<const Register> phi_places) {
  const auto phis = function_.phis_of(function_.blocks[target]);
  RegisterSet carried = file.occupied;
  for (std::size_t k = 0; k < phis.size(); ++k) {
    const Value input = function_.input(phis[k], function_.blocks[tracker_.block()].edge);
    copies_.add({phi_places[k], phis[k].value}, {tracker_.register_of(input), input});
    if (phi_places[k] != kAtHome) carried &= ~only(phi_places[k]);
  }
  RegisterSet may_stay_dirty = 0;
  for (const Register reg : SetBits(carried)) {
    const Value value = file.values[reg];
    const Register from = tracker_.register_of(value);
    if (from != reg) copies_.add({reg, value}, {from, value});
    if (from != kAtHome && contains(file.dirty, reg)) may_stay_dirty |= only(from);
  }
  for (const Register reg : SetBits(tracker_.file().occupied & tracker_.file().dirty & ~may_stay_dirty)) {
    const Value value = tracker_.file().values[reg];
    if (liveness_.is_live_in(target, value) && tracker_.needs_store_here(reg)) tracker_.move(value, kAtHome, reg);
  }
  copies_.emit(tracker_.position(),
               tracker_.allocatable() & ~file.occupied & (function_.used_registers | ~kCalleeSaved));
}

void Edges::start(std::uint32_t block, const RegisterFile& file, std::span<const Register> phi_places) {
  tracker_.set_block(block);
  tracker_.adopt(file);
  const auto phis = function_.phis_of(function_.blocks[block]);
  for (std::size_t k = 0; k < phis.size(); ++k) tracker_.define(phi_places[k], phis[k].value);
}

}  // namespace lanewise::jit
