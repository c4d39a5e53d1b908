#include "jit/improve/hoist.h"

#include <algorithm>
#include <utility>

namespace lanewise::jit {
namespace {

class Hoister {
 public:
  explicit Hoister(Function& function) : function_(function) {}

  void run() {
    for (std::uint32_t id = 0; id < function_.blocks.size(); ++id) {
      const Block& block = function_.blocks[id];
      if (block.cold || block.loop == kNone) continue;
      for (std::uint32_t position = block.begin; position < block.end; ++position)
        visit(function_.insts[position], block.loop);
    }
    rebuild();
  }

 private:
  struct Hoisted {
    std::uint32_t preheader;
    Inst inst;
  };

  Value current(Value value) const {
    return replacements_.contains(value) && replacements_[value] != Value::none ? replacements_[value] : value;
  }

  bool is_invariant(const Inst& inst, std::uint32_t loop) const {
    if (loop == kNone) return false;
    for (const int slot : inst.uses()) {
      if (function_.loops[loop].contains(function_.values[current(inst.values[slot])].block)) return false;
    }
    return true;
  }

  void visit(Inst& inst, std::uint32_t loop) {
    const bool is_pure =
        inst.has(kDef) && !inst.has_memory() && !inst.is_destroyed && !has(inst.opcode, kEffect | kReadsFlags);
    if (!is_pure || !is_invariant(inst, loop)) return;
    while (is_invariant(inst, function_.loops[loop].parent)) loop = function_.loops[loop].parent;
    const std::uint32_t preheader = function_.blocks[function_.loops[loop].header].predecessors[0];
    for (const int slot : inst.uses()) inst.values[slot] = current(inst.values[slot]);

    const Value value = inst.values[kDef];
    constexpr std::size_t kReach = 32;
    const auto recent = std::span(hoisted_).last(std::min(kReach, hoisted_.size()));
    const auto twin = std::ranges::find_if(recent, [&](const Hoisted& other) {
      return other.preheader == preheader && computes_same(other.inst, inst, inst.bytes[kDef]);
    });
    if (twin == recent.end()) {
      hoisted_.push_back({preheader, inst});
      function_.values[value].block = preheader;
    } else {
      replacements_.resize(function_.values.size(), Value::none);
      replacements_[value] = twin->inst.values[kDef];
    }
    inst = Inst(Opcode::Deleted);
  }

  void rebuild() {
    std::ranges::stable_sort(hoisted_, {}, &Hoisted::preheader);
    std::vector<Inst> copy;
    if (!hoisted_.empty()) copy = function_.insts;
    const std::vector<Inst>& source = hoisted_.empty() ? function_.insts : copy;
    std::uint32_t next = 0;
    const auto append = [&](const Inst& original) {
      if (original.opcode == Opcode::Deleted) return;
      if (original.has(kDef)) function_.values[original.values[kDef]].definition = next;
      Inst& inst = function_.insts[next++] = original;
      if (replacements_.size() == 0) return;
      for (const int slot : inst.uses()) inst.values[slot] = current(inst.values[slot]);
    };
    auto hoisted = hoisted_.begin();
    for (std::uint32_t id = 0; id < function_.blocks.size(); ++id) {
      Block& block = function_.blocks[id];
      for (std::uint32_t position = std::exchange(block.begin, next); position + 1 < block.end; ++position)
        append(source[position]);
      for (; hoisted != hoisted_.end() && hoisted->preheader == id; ++hoisted) append(hoisted->inst);
      append(source[block.end - 1]);
      block.end = next;
    }
    function_.insts.erase(function_.insts.begin() + next, function_.insts.end());
    for (Value& input : function_.phi_inputs) input = current(input);
  }

  Function& function_;
  std::vector<Hoisted> hoisted_;
  ir::Table<Value, Value> replacements_;  // Empty until two are merged.
};

}  // namespace

void hoist_invariants(Function& function) { Hoister(function).run(); }

}  // namespace lanewise::jit
