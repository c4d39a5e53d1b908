#include "jit/allocate/liveness.h"

#include <algorithm>
#include <queue>

#include "jit/machine/constraints.h"

namespace lanewise::jit {
namespace {

template <class Visit>
void for_each_phi_input(const Function& function, const Block& block, Visit visit) {
  if (block.successors.size() != 1) return;
  for (const Phi& phi : function.phis_of(function.blocks[block.successors[0]])) {
    visit(function.input(phi, block.edge), phi.value);
  }
}

void set_bit(std::uint64_t* set, std::uint32_t bit) { set[bit / 64] |= std::uint64_t{1} << bit % 64; }

}  // namespace

Liveness::Liveness(const Function& function)
    : function_(function),
      facts_(function.values.size()),
      endings_(function.insts.size()),
      pressure_(function.blocks.size()) {
  find_live_sets();
  for (Facts& facts : facts_) facts.seen_in = kNone;
  for (auto block = static_cast<std::uint32_t>(function.blocks.size()); block-- > 0;) scan(block);
}

std::vector<Liveness::Use> Liveness::find_uses_across_blocks(std::vector<Value>& crossing) {
  std::vector<Use> uses;
  uses.reserve(function_.insts.size());
  for (std::uint32_t id = 0; id < function_.blocks.size(); ++id) {
    const Block& block = function_.blocks[id];
    const auto note = [&](Value value) {
      const std::uint32_t origin = function_.values[value].block;
      Facts& facts = facts_[value];
      if (origin == id || facts.seen_in == id) return;
      facts.seen_in = id;
      if (origin != kNone) uses.push_back({id, value});
      if (facts.last_block == kNone && origin != kNone) crossing.push_back(value);
      if (facts.last_block != kNone && facts.last_block > id) return;
      facts.last_block = id;
      // The next iteration needs it too. The block after the latch stands for that.
      for (std::uint32_t loop = block.loop; loop != kNone && !function_.loops[loop].contains(origin);
           loop = function_.loops[loop].parent) {
        facts.last_block = function_.loops[loop].latch + 1;
      }
    };
    for (std::uint32_t position = block.begin; position < block.end; ++position) {
      const Inst& inst = function_.insts[position];
      for (const int slot : inst.uses()) note(inst.values[slot]);
    }
    for_each_phi_input(function_, block, [&](Value input, Value) { note(input); });
  }
  return uses;
}

/// A block that leads nowhere, such as that of a failing check, is laid out far from its one predecessor, but counts as
/// a part of it here. Otherwise every checked index would hold its bit to the end of the function.
ir::Table<Value, std::uint32_t> Liveness::last_blocks_with_bit(const std::vector<Use>& uses) const {
  ir::Table<Value, std::uint32_t> last_blocks(function_.values.size());
  for (const auto [id, value] : uses) {
    const Block& user = function_.blocks[id];
    std::uint32_t last = user.successors.empty() && user.predecessors.size() == 1 ? user.predecessors[0] : id;
    const std::uint32_t origin = function_.values[value].block;
    for (std::uint32_t loop = function_.blocks[last].loop; loop != kNone && !function_.loops[loop].contains(origin);
         loop = function_.loops[loop].parent) {
      last = function_.loops[loop].latch + 1;
    }
    last_blocks[value] = std::max(last_blocks[value], last);
  }
  return last_blocks;
}

/// Where there are many, each takes over the bit of one in its bank that has ended.
void Liveness::assign_bits(std::vector<Value>& crossing, const std::vector<Use>& uses) {
  constexpr std::size_t kFewValues = 128;
  std::uint32_t count = 0;
  if (crossing.size() <= kFewValues) {
    for (const Value value : crossing) facts_[value].bit = count++;
  } else {
    using Ending = std::pair<std::uint32_t, std::uint32_t>;  // A last block and a bit.
    std::array<std::priority_queue<Ending, std::vector<Ending>, std::greater<>>, kBankCount> in_use;
    const ir::Table<Value, std::uint32_t> last_blocks = last_blocks_with_bit(uses);
    std::ranges::sort(crossing, {}, [&](Value value) { return function_.values[value].block; });
    for (const Value value : crossing) {
      auto& endings = in_use[static_cast<int>(function_.values[value].bank)];
      const bool reuses = !endings.empty() && endings.top().first < function_.values[value].block;
      facts_[value].bit = reuses ? endings.top().second : count++;
      if (reuses) endings.pop();
      endings.emplace(last_blocks[value], facts_[value].bit);
    }
  }
  words_ = count / 64 + 1;
}

void Liveness::find_live_sets() {
  const auto block_count = static_cast<std::uint32_t>(function_.blocks.size());
  std::vector<Value> crossing;
  crossing.reserve(function_.values.size());
  std::vector<Use> uses = find_uses_across_blocks(crossing);
  assign_bits(crossing, uses);

  // Each block's row starts as the values that it defines, which the backward pass then takes out.
  sets_.resize((block_count + kBankCount + 1) * words_);
  for (const Value value : crossing) {
    const ValueInfo& info = function_.values[value];
    set_bit(row(info.block), facts_[value].bit);
    set_bit(row(block_count + static_cast<int>(info.bank)), facts_[value].bit);
  }
  for (std::uint32_t id = block_count; id-- > 0;) {
    std::uint64_t* live = row(id);
    for (std::size_t word = 0; word < words_; ++word) {
      std::uint64_t out = 0;
      for (const std::uint32_t next : function_.blocks[id].successors) out |= next > id ? row(next)[word] : 0;
      live[word] = out & ~live[word];
    }
    for (; !uses.empty() && uses.back().block == id; uses.pop_back()) set_bit(live, facts_[uses.back().value].bit);
  }
  for (std::uint32_t id = 0; id < block_count; ++id) {
    std::uint32_t loop = function_.blocks[id].loop;
    if (function_.is_header(id)) loop = function_.loops[loop].parent;
    if (loop == kNone) continue;
    for (std::size_t word = 0; word < words_; ++word) row(id)[word] |= row(function_.loops[loop].header)[word];
  }
}

BankCounts Liveness::count(const std::uint64_t* set) const {
  BankCounts counts{};
  for (int bank = 0; bank < kBankCount; ++bank) {
    const std::uint64_t* members = row(function_.blocks.size() + bank);
    for (std::size_t word = 0; word < words_; ++word) {
      const std::uint64_t live = set[word] & members[word];
      if (live != 0) counts[bank] += std::popcount(live);  // A library call, on a baseline x86-64.
    }
  }
  return counts;
}

void Liveness::scan(std::uint32_t id) {
  const Block& block = function_.blocks[id];
  std::uint64_t* live_out = row(function_.blocks.size() + kBankCount);
  std::fill_n(live_out, words_, 0);
  for (const std::uint32_t next : block.successors) {
    for (std::size_t word = 0; word < words_; ++word) live_out[word] |= row(next)[word];
  }
  BankCounts live = count(live_out);
  const auto revive = [&](Value value) {
    const ValueInfo& info = function_.values[value];
    if (info.home == Home::Slot) ++live[static_cast<int>(info.bank)];
  };
  for_each_phi_input(function_, block, [&](Value input, Value phi) {
    Facts& facts = facts_[input];
    if (facts.seen_in != id && !holds(live_out, input, id + 1)) revive(input);
    facts.seen_in = id;
    // A latch's wish comes first: its move would run on every iteration.
    const bool is_back_edge = block.successors[0] <= id;
    const bool may_follow = function_.values[input].home == Home::Slot && input != phi;
    if (may_follow && (facts.destination == Value::none || is_back_edge)) facts.destination = phi;
  });

  BankCounts most = live;
  for (std::uint32_t position = block.end; position-- > block.begin;) {
    const Inst& inst = function_.insts[position];
    unsigned dying = 0;
    unsigned last_in_block = 0;
    for (const int slot : SetBits(inst.present)) {
      if (facts_[inst.values[slot]].seen_in == id) continue;
      last_in_block |= 1U << slot;
      if (!holds(live_out, inst.values[slot], id + 1)) dying |= 1U << slot;
    }
    endings_[position] = {static_cast<std::uint8_t>(dying), static_cast<std::uint8_t>(last_in_block)};
    for (const int slot : SetBits(last_in_block & ~1U)) {
      Facts& facts = facts_[inst.values[slot]];
      if (facts.seen_in != id && (dying >> slot & 1) != 0) {
        revive(inst.values[slot]);
        facts.last_use = position;
      }
      facts.seen_in = id;
    }
    if (inst.has(kDef)) {
      if ((dying & 1) == 0) --live[static_cast<int>(function_.values[inst.values[kDef]].bank)];
      if (inst.has(kTied)) pass_destination(inst, dying);
    }
    for (int bank = 0; bank < kBankCount; ++bank) most[bank] = std::max(most[bank], live[bank]);
  }
  pressure_[id] = most;
}

void Liveness::pass_destination(const Inst& inst, unsigned dying) {
  const Value destination = facts_[inst.values[kDef]].destination;
  if (destination == Value::none) return;
  for (const Slot slot : {kTied, kA, kB}) {
    if ((dying >> slot & 1) == 0) continue;
    Inst trial = inst;
    if (slot != kTied && !commute(trial, kTied, slot)) continue;
    const Value source = inst.values[slot];
    if (source != destination && facts_[source].destination == Value::none) facts_[source].destination = destination;
    return;
  }
}

}  // namespace lanewise::jit
