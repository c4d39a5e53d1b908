#include "jit/allocate/parallel_copy.h"

#include <algorithm>

namespace lanewise::jit {
namespace {

bool same(ParallelCopy::Place a, ParallelCopy::Place b) {
  return a.reg == b.reg && (a.reg != kAtHome || a.value == b.value);
}

}  // namespace

void ParallelCopy::add(Place to, Place from) {
  if (function_.values[from.value].home == Home::Poison || same(to, from)) return;
  pending_.push_back({to, from});
  ++readers_of(from);
}

void ParallelCopy::emit(std::uint32_t position, RegisterSet spare) {
  position_ = position;
  spare_ = spare;
  for (const Copy& copy : pending_) {
    if (copy.to.reg != kAtHome) spare_ &= ~only(copy.to.reg);
    if (copy.from.reg != kAtHome) spare_ &= ~only(copy.from.reg);
  }
  while (!pending_.empty()) {
    bool progressed = false;
    for (std::size_t k = 0; k < pending_.size();) {
      if (readers_of(pending_[k].to) != 0) {
        ++k;
        continue;
      }
      emit_copy(pending_[k]);
      --readers_of(pending_[k].from);
      pending_[k] = pending_.back();
      pending_.pop_back();
      progressed = true;
    }
    if (!progressed) break_cycle();
  }
}

int& ParallelCopy::readers_of(Place place) {
  if (place.reg != kAtHome) return register_readers_[place.reg];
  if (!home_readers_.contains(place.value)) home_readers_.resize(function_.values.size());
  return home_readers_[place.value];
}

void ParallelCopy::redirect(Copy& copy, Place from) {
  --readers_of(copy.from);
  ++readers_of(from);
  copy.from = from;
}

void ParallelCopy::emit_copy(const Copy& copy) {
  if (copy.to.reg != kAtHome || copy.from.reg != kAtHome) {
    move(copy.from.reg == kAtHome ? copy.from.value : copy.to.value, copy.to.reg, copy.from.reg);
    return;
  }
  const Bank bank = function_.values[copy.to.value].bank;
  const RegisterSet spare = spare_ & registers_of(bank);
  const Register through = first_of(spare != 0 ? spare : function_.registers & registers_of(bank));
  if (spare == 0) move(stack_temporary(bank, 0), kAtHome, through);
  move(copy.from.value, through, kAtHome);
  move(copy.to.value, kAtHome, through);
  if (spare == 0) move(stack_temporary(bank, 0), through, kAtHome);
}

/// Only disjoint cycles are left. One that is broken unwinds wholly before the next, so one temporary serves all.
void ParallelCopy::break_cycle() {
  const Copy copy = pending_.back();
  const Bank bank = function_.values[copy.to.value].bank;
  if (bank == Bank::General && copy.to.reg != kAtHome && copy.from.reg != kAtHome) {
    function_.moves.push_back({position_, copy.to.value, copy.to.reg, copy.from.reg, true});
    pending_.pop_back();
    --readers_of(copy.from);
    for (Copy& other : pending_) {
      if (other.from.reg == copy.to.reg) redirect(other, {copy.from.reg, other.from.value});
    }
    const auto is_done = [](const Copy& other) { return same(other.to, other.from); };
    readers_of(copy.from) -= static_cast<int>(std::erase_if(pending_, is_done));
    return;
  }
  const RegisterSet spare = spare_ & registers_of(bank);
  const Place aside = spare != 0 ? Place{first_of(spare), copy.to.value} : Place{kAtHome, stack_temporary(bank, 1)};
  if (spare != 0) spare_ &= ~only(aside.reg);
  emit_copy({aside, copy.from});
  redirect(pending_.back(), aside);
}

Value ParallelCopy::stack_temporary(Bank bank, int which) {
  Value& temporary = temporaries_[2 * static_cast<int>(bank) + which];
  if (temporary == Value::none) {
    std::uint8_t widest = 8;
    for (const ValueInfo& info : function_.values) {
      if (info.bank == bank) widest = std::max(widest, info.bytes);
    }
    temporary = function_.values.add({.bank = bank, .bytes = widest});
  }
  return temporary;
}

void ParallelCopy::move(Value value, Register to, Register from) {
  function_.moves.push_back({position_, value, to, from});
  if (to != kAtHome) function_.used_registers |= only(to);
}

}  // namespace lanewise::jit
