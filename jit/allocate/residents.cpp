#include "jit/allocate/residents.h"

#include <algorithm>

namespace lanewise::jit {

RegisterSet Residents::keep(const Loop& loop, RegisterFile& file) {
  weights_.resize(function_.values.size(), 0);
  const RegisterSet clobbered = weigh_invariants(loop);
  arrivals_.clear();
  for (const Bank bank : {Bank::General, Bank::Vector, Bank::Mask}) choose_in_bank(loop, bank, clobbered, file);
  for (const Value value : invariants_) weights_[value] = 0;
  return clobbered;
}

void Residents::add_arrivals(RegisterSet clobbered, RegisterFile& file) const {
  for (const Value value : arrivals_) {
    const RegisterSet free = tracker_.usable(value) & ~clobbered & ~file.occupied;
    if (free != 0) file.put(tracker_.choose(value, free), value, false);
  }
}

/// Lists the values from outside that might stay in registers, and gives the registers that the loop destroys.
RegisterSet Residents::weigh_invariants(const Loop& loop) {
  constexpr float kIterations = 8;
  constexpr int kDeepest = 8;
  constexpr float kUnused = 0.01F;
  invariants_.clear();
  const auto weigh = [&](Value value, float weight) {
    const ValueInfo& info = function_.values[value];
    if (loop.contains(info.block) || info.home == Home::Poison) return;
    if (weights_[value] == 0) invariants_.push_back(value);
    weights_[value] += weight;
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
  for (const Register reg : SetBits(tracker_.file().occupied)) {
    const Value value = tracker_.file().values[reg];
    const bool is_worth_keeping = contains(tracker_.file().dirty, reg) || tracker_.is_resident(value);
    if (is_worth_keeping && liveness_.is_live_in(loop.header, value)) weigh(value, kUnused);
  }
  std::ranges::sort(invariants_,
                    [&](Value a, Value b) { return weights_[a] != weights_[b] ? weights_[a] > weights_[b] : a < b; });
  return clobbered;
}

/// Gives the heaviest invariants the registers that the loop's own values leave over.
void Residents::choose_in_bank(const Loop& loop, Bank bank, RegisterSet clobbered, RegisterFile& file) {
  const auto in_bank = [&](Value value) { return function_.values[value].bank == bank; };
  const auto wanted = static_cast<int>(std::ranges::count_if(invariants_, in_bank));
  if (wanted == 0) return;

  int pressure = 0;
  for (std::uint32_t id = loop.header; id <= loop.latch; ++id) {
    if (function_.blocks[id].cold && !function_.blocks[loop.header].cold) continue;
    pressure = std::max(pressure, liveness_.pressure(id)[static_cast<int>(bank)]);
  }
  const int own = pressure - liveness_.count_live_in(loop.header)[static_cast<int>(bank)];
  const RegisterSet safe = tracker_.allocatable() & registers_of(bank) & ~clobbered;
  int room = std::popcount(safe) - own;
  const bool is_crowded = wanted > room;
  // The invariants that are left out need a register to pass through.
  const auto is_used = [&](Value value) { return in_bank(value) && weights_[value] >= 1; };
  if (std::ranges::count_if(invariants_, is_used) > room) --room;

  for (const Value value : invariants_) {
    if (!in_bank(value) || room-- <= 0) continue;
    const Register reg = tracker_.register_of(value);
    if (contains(safe, reg)) {
      // If it may be evicted after all, a store before the loop is better than one inside.
      const std::uint32_t origin = function_.values[value].block;
      const bool stores_early = is_crowded && origin != kNone && function_.blocks[origin].loop != kNone &&
                                !function_.loops[function_.blocks[origin].loop].contains(loop.header);
      file.put(reg, value, contains(tracker_.file().dirty, reg) && !stores_early);
    } else {
      arrivals_.push_back(value);
    }
  }
}

}  // namespace lanewise::jit
