#include "jit/allocate/stack_slots.h"

#include <algorithm>

namespace lanewise::jit {

void assign_stack_slots(Function& function, const Liveness& liveness) {
  constexpr std::int64_t kUnplaced = -1;
  const auto is_spill = [&](const Move& move) {
    return (move.to == kAtHome || move.from == kAtHome) && function.values[move.value].home == Home::Slot;
  };
  if (std::ranges::none_of(function.moves, is_spill)) return;
  for (ValueInfo& info : function.values) {
    if (info.home == Home::Slot) info.bits = kUnplaced;
  }

  std::array<std::vector<std::int64_t>, 7> vacant;  // By the logarithm of their size.
  const auto takes_turns = [&](Value value) {
    return function.values[value].definition != kNone && !liveness.crosses_blocks(value);
  };
  const auto place = [&](Value value) {
    ValueInfo& info = function.values[value];
    if (info.home != Home::Slot || info.bits != kUnplaced) return;
    auto& slots = vacant[log2_of(info.bytes)];
    if (slots.empty() || !takes_turns(value)) {
      info.bits = function.reserve_stack(info.bytes, info.bytes);
    } else {
      info.bits = slots.back();
      slots.pop_back();
    }
  };

  auto move = function.moves.begin();
  for (std::uint32_t position = 0; position < function.insts.size(); ++position) {
    for (; move != function.moves.end() && move->before == position; ++move) {
      if (is_spill(*move)) place(move->value);
    }
    const Inst& inst = function.insts[position];
    if (liveness.dying_slots(position) <= 1) continue;
    ir::SmallVector<Value> ended;  // An instruction may read a value twice.
    for (const int slot : inst.uses()) {
      const Value value = inst.values[slot];
      ValueInfo& info = function.values[value];
      if (info.home != Home::Slot || info.bits == kUnplaced || !takes_turns(value)) continue;
      if (liveness.last_use(value) != position || ended.contains(value)) continue;
      ended.push_back(value);
      vacant[log2_of(info.bytes)].push_back(info.bits);
    }
  }
}

}  // namespace lanewise::jit
