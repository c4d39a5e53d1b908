#include "jit/improve/sink.h"

#include <algorithm>

namespace lanewise::jit {
namespace {

class Sinker {
 public:
  explicit Sinker(Function& function) : function_(function), facts_(function.values.size()) {}

  void run() {
    std::vector<bool> has_update(function_.blocks.size());
    for (const Loop& loop : function_.loops) {
      for (const Phi& phi : function_.phis_of(function_.blocks[loop.header])) {
        const Value next = function_.input(phi, 1);
        const ValueInfo& info = function_.values[next];
        if (info.definition == kNone || !loop.contains(info.block)) continue;
        facts_[next].replaces = phi.value;
        has_update[info.block] = true;
      }
    }
    for (std::size_t block = 0; block < has_update.size(); ++block) {
      if (has_update[block]) sink_in(function_.blocks[block]);
    }
  }

 private:
  /// Blocks are taken in order and read backwards, so a use that is not after the current instruction is stale.
  struct Facts {
    Value replaces = Value::none;
    std::uint32_t first_use = 0;
    std::uint32_t last_use = 0;
  };
  struct Delay {
    std::uint32_t after;
    Inst inst;
  };

  void sink_in(const Block& block) {
    delays_.clear();
    for (std::uint32_t position = block.end; position-- > block.begin;) {
      Inst& inst = function_.insts[position];
      const std::uint32_t target = target_of(inst, position);
      for (const int slot : inst.uses()) {
        Facts& facts = facts_[inst.values[slot]];
        facts.first_use = facts.first_use > position ? std::min(facts.first_use, target) : target;
        facts.last_use = std::max(facts.last_use, target);
      }
      if (target == position) continue;
      delays_.push_back({target, inst});
      inst.opcode = Opcode::Deleted;
    }
    if (delays_.empty()) return;

    std::ranges::reverse(delays_);
    std::ranges::stable_sort(delays_, {}, &Delay::after);
    std::uint32_t next = block.begin;
    const auto append = [&](const Inst& inst) {
      if (inst.has(kDef)) function_.values[inst.values[kDef]].definition = next;
      function_.insts[next++] = inst;
    };
    auto delay = delays_.begin();
    for (std::uint32_t position = block.begin; position < block.end; ++position) {
      if (function_.insts[position].opcode != Opcode::Deleted) append(function_.insts[position]);
      for (; delay != delays_.end() && delay->after == position; ++delay) append(delay->inst);
    }
  }

  /// The instruction that `inst` should follow, or its own position.
  std::uint32_t target_of(const Inst& inst, std::uint32_t position) const {
    if (!inst.has(kDef) || has(inst.opcode, kEffect | kReadsFlags)) return position;
    const Facts& own = facts_[inst.values[kDef]];
    if (own.replaces == Value::none) return position;
    const std::uint32_t target = facts_[own.replaces].last_use;
    if (target <= position || (own.first_use > position && own.first_use <= target)) return position;
    if (function_.insts[target].opcode == Opcode::PassArgument) return position;
    if (has(inst.opcode, kSetsFlags) && flags_may_be_live(function_, target + 1)) return position;
    for (std::uint32_t passed = position + 1; inst.has_memory() && passed <= target; ++passed) {
      if (function_.insts[passed].stores() || has(function_.insts[passed].opcode, kEffect)) return position;
    }
    return target;
  }

  Function& function_;
  ir::Table<Value, Facts> facts_;
  std::vector<Delay> delays_;
};

}  // namespace

void sink_updates(Function& function) {
  if (!function.loops.empty()) Sinker(function).run();
}

}  // namespace lanewise::jit
