#include "jit/x86/combine.h"

#include <algorithm>
#include <optional>

#include "jit/machine/constraints.h"
#include "jit/x86/truth_tables.h"

namespace lanewise::jit {
namespace {

bool is_comparison(Opcode opcode) { return is_among(opcode, Opcode::Vpcmpb, Opcode::Vcmpsd); }

bool has_form_on_memory(Opcode opcode) { return is_among(opcode, Opcode::Add, Opcode::Xor) && opcode != Opcode::Imul; }

void negate_comparison(Inst& inst) {
  constexpr int kFamily = 4;
  if (!is_among(inst.opcode, Opcode::Vptestmb, Opcode::Vptestnmq)) {
    inst.imm ^= predicate::kNegation;
  } else {
    inst.opcode = inst.opcode + (inst.opcode < Opcode::Vptestnmb ? kFamily : -kFamily);
  }
}

/// Of an unmasked bitwise instruction on registers.
std::optional<int> truth_table(const Inst& inst) {
  if (!is_among(inst.opcode, Opcode::Vpandd, Opcode::Vpternlogq) || inst.has(kMask)) return std::nullopt;
  constexpr int a = kTruthOfOperand[1];
  constexpr int b = kTruthOfOperand[2];
  const std::array<int, 5> tables = {a & b, a | b, a ^ b, ~a & b, inst.imm};
  return tables[(inst.opcode - Opcode::Vpandd) / 4];
}

class Combiner {
 public:
  explicit Combiner(Function& function) : function_(function) {}

  void run() {
    remove_unused();
    for (block_ = 0; block_ < function_.blocks.size(); ++block_) {
      if (has_evex(function_)) sweep(&Combiner::merge_operations);
      if (function_.blocks[block_].loop != kNone) sweep(&Combiner::update_in_memory);
      sweep(&Combiner::fold_load);
    }
  }

 private:
  void sweep(void (Combiner::*visit)(Inst&)) {
    const Block& block = function_.blocks[block_];
    unwritten_since_ = block.begin;
    for (std::uint32_t position = block.begin; position < block.end; ++position) {
      Inst& inst = function_.insts[position];
      (this->*visit)(inst);
      if (inst.stores() || has(inst.opcode, kEffect)) unwritten_since_ = position;
    }
  }

  void remove_unused() {
    for (auto block = function_.blocks.rbegin(); block != function_.blocks.rend(); ++block) {
      bool flags_are_needed = false;
      for (std::uint32_t position = block->end; position-- > block->begin;) {
        Inst& inst = function_.insts[position];
        const bool is_used = inst.has(kDef) && function_.values[inst.values[kDef]].uses > 0;
        const bool sets_flags = has(inst.opcode, kSetsFlags);
        if (!is_used && !inst.stores() && !has(inst.opcode, kEffect) && !(sets_flags && flags_are_needed)) {
          erase(inst);
          continue;
        }
        flags_are_needed = has(inst.opcode, kReadsFlags) || (flags_are_needed && !sets_flags);
      }
    }
  }

  void erase(Inst& inst) {
    for (const int slot : inst.uses()) --function_.values[inst.values[slot]].uses;
    inst.opcode = Opcode::Deleted;
    inst.present = 0;
    inst.memory = kSlotCount;
  }

  /// Makes `merged` compute the result of `inst` in its place, and removes what only `inst` needed.
  void replace(Inst& inst, Inst merged) {
    merged.with(kDef, inst.values[kDef], merged.bytes[kDef]);
    if (!inst.has(kDef)) merged.remove(kDef);
    for (const int slot : merged.uses()) ++function_.values[merged.values[slot]].uses;
    release(std::exchange(inst, merged));
  }

  void release(const Inst& old) {
    for (const int slot : old.uses()) {
      ValueInfo& info = function_.values[old.values[slot]];
      if (--info.uses > 0 || info.definition == kNone) continue;
      Inst& definition = function_.insts[info.definition];
      if (has(definition.opcode, kEffect)) continue;
      release(std::exchange(definition, Inst(Opcode::Deleted)));
    }
  }

  /// The definition of `value` if it could as well happen here, at its only use.
  Inst* movable(Value value) {
    const ValueInfo& info = function_.values[value];
    if (info.uses != 1 || info.block != block_ || info.definition == kNone) return nullptr;
    Inst& inst = function_.insts[info.definition];
    return inst.has_memory() && info.definition < unwritten_since_ ? nullptr : &inst;
  }

  Inst* movable_comparison(Value value) {
    Inst* inst = movable(value);
    return inst != nullptr && is_comparison(inst->opcode) && !inst->has(kMask) ? inst : nullptr;
  }

  bool is_constant(Value value, std::int64_t bits) const {
    return function_.values[value].home == Home::Constant && function_.values[value].bits == bits;
  }

  void merge_operations(Inst& inst) {
    if (is_among(inst.opcode, Opcode::Vpblendmb, Opcode::Vblendmpd)) return merge_blend(inst);
    if (is_among(inst.opcode, Opcode::Kandb, Opcode::Kandq)) return merge_and(inst);
    if (is_among(inst.opcode, Opcode::Knotb, Opcode::Knotq)) {
      if (const Inst* comparison = movable_comparison(inst.values[kA])) {
        Inst negated = *comparison;
        negate_comparison(negated);
        replace(inst, negated);
      }
      return;
    }
    if (!truth_table(inst)) return;
    for (bool merged = true; merged;)
      merged = merge_logic(inst, kTied) || merge_logic(inst, kA) || merge_logic(inst, kB);
  }

  void merge_and(Inst& inst) {
    // Masking the later comparison delays nothing more than the `and` would.
    const auto position = [&](Slot slot) { return function_.values[inst.values[slot]].definition + 1; };
    if (position(kA) > position(kB)) std::swap(inst.values[kA], inst.values[kB]);
    for (const auto& [own, other] : {std::pair(kB, kA), std::pair(kA, kB)}) {
      if (const Inst* comparison = movable_comparison(inst.values[own])) {
        return replace(inst, Inst(*comparison).masked(inst.values[other]));
      }
    }
    for (const auto& [own, other] : {std::pair(kB, kA), std::pair(kA, kB)}) {
      const std::uint32_t definition = function_.values[inst.values[own]].definition;
      if (definition == kNone || !is_among(function_.insts[definition].opcode, Opcode::Knotb, Opcode::Knotq)) continue;
      Inst merged = inst;
      merged.opcode = inst.opcode + (Opcode::Kandnb - Opcode::Kandb);
      return replace(inst, merged.a(function_.insts[definition].values[kA], 8).b(inst.values[other], 8));
    }
  }

  /// The definition of `chosen` under the blend's mask, with `kept` in the other lanes.
  std::optional<Inst> masked_form(const Inst& blend, Value chosen, Value kept) {
    const Inst* source = movable(chosen);
    if (source == nullptr || !has(source->opcode, kMasks) || source->is_plain_load) return std::nullopt;
    if (function_.values[chosen].bank != Bank::Vector || source->bytes[kDef] != blend.bytes[kDef]) return std::nullopt;
    if (lane_bytes(source->opcode) != lane_bytes(blend.opcode)) return std::nullopt;
    if (source->has(kMask) && (source->values[kMask] != blend.values[kMask] || source->has(kTied))) return std::nullopt;
    Inst merged = *source;
    if (!merged.has(kTied)) {
      if (!is_constant(kept, 0)) merged.tied(kept, blend.bytes[kDef]);
    } else if (merged.values[kTied] != kept) {
      const Slot slot = merged.values[kA] == kept ? kA : kB;
      if (merged.values[slot] != kept || !commute(merged, kTied, slot)) return std::nullopt;
    }
    return merged.masked(blend.values[kMask]);
  }

  void merge_blend(Inst& blend) {
    if (const auto merged = masked_form(blend, blend.values[kB], blend.values[kA])) return replace(blend, *merged);
    Inst* comparison = movable_comparison(blend.values[kMask]);
    if (comparison == nullptr) return;
    if (const auto merged = masked_form(blend, blend.values[kA], blend.values[kB]); merged && !merged->has_memory()) {
      negate_comparison(*comparison);
      replace(blend, *merged);
    }
  }

  /// The distinct operands of some logic, in the places of `vpternlog`.
  struct LogicInputs {
    std::array<Value, 3> values{};
    int count = 0;
    bool fit = true;
  };

  int truth_of(Value value, LogicInputs& inputs) const {
    if (is_constant(value, -1)) return 0xFF;
    const auto place =
        std::find(inputs.values.begin(), inputs.values.begin() + inputs.count, value) - inputs.values.begin();
    if (place == std::ssize(inputs.values)) {
      inputs.fit = false;
      return 0;
    }
    if (place == inputs.count) inputs.values[inputs.count++] = value;
    return kTruthOfOperand[place];
  }

  bool merge_logic(Inst& outer, Slot slot) {
    const Inst* inner = outer.has(slot) ? movable(outer.values[slot]) : nullptr;
    if (inner == nullptr || !truth_table(*inner) || inner->bytes[kDef] != outer.bytes[kDef]) return false;
    LogicInputs inputs;
    const auto operand_tables = [&](const Inst& inst, Slot skipped) {
      std::array<int, 3> tables{};
      for (const Slot operand : {kTied, kA, kB}) {
        if (inst.has(operand) && operand != skipped) tables[operand - kTied] = truth_of(inst.values[operand], inputs);
      }
      return tables;
    };
    const int inner_table = compose_truth(*truth_table(*inner), operand_tables(*inner, kDef));
    std::array<int, 3> tables = operand_tables(outer, slot);
    tables[slot - kTied] = inner_table;
    if (!inputs.fit || inputs.count == 0) return false;

    const int width = outer.bytes[kDef];
    Inst merged(for_lanes(Opcode::Vpternlogd, lane_bytes(outer.opcode)));
    merged.line = outer.line;
    merged.bytes[kDef] = outer.bytes[kDef];
    for (int k = 0; k < 3; ++k) merged.with(Slot(kTied + k), inputs.values[k < inputs.count ? k : 0], width);
    replace(outer, merged.with_imm(compose_truth(*truth_table(outer), tables)));
    return true;
  }

  /// A load, one operation and a store to the same place are one instruction.
  void update_in_memory(Inst& store) {
    if (store.opcode != Opcode::Mov || !store.stores() || !store.has(kA)) return;
    const Inst* source = movable(store.values[kA]);
    if (source == nullptr || !has_form_on_memory(source->opcode) || source->bytes[kDef] < store.bytes[kDef]) return;
    const int bytes = store.bytes[kDef];
    const auto reads_same_place = [&](Value value) {
      const Inst* load = movable(value);
      return load != nullptr && load->is_plain_load && load->bytes[kA] == bytes && load->address() == store.address();
    };
    Inst operation = *source;
    if (!reads_same_place(operation.values[kTied]) && !commute(operation, kTied, kA)) return;
    if (!reads_same_place(operation.values[kTied])) return;
    if (flags_may_be_live(function_, static_cast<std::uint32_t>(&store - function_.insts.data()))) return;

    Inst update = Inst(operation.opcode).at(kDef, store.address(), bytes);
    update.line = store.line;
    if (!operation.has_imm) return replace(store, update.a(operation.values[kA], bytes));
    replace(store, update.with_imm(ir::canonical(ir::integer_type(8 * bytes), operation.imm)));
  }

  /// The load that `inst` could do itself instead of reading `slot`.
  const Inst* foldable_load(const Inst& inst, Slot slot) {
    if (!inst.has(slot)) return nullptr;
    const Inst* source = movable(inst.values[slot]);
    if (source == nullptr) return nullptr;
    // Without AVX-512 an integer reaches a broadcast through a vector register, unless it comes from memory.
    const bool is_broadcast = is_among(inst.opcode, Opcode::Vpbroadcastb, Opcode::Vpbroadcastq);
    if (is_broadcast && is_among(source->opcode, Opcode::Vmovd, Opcode::Vmovq) && source->has(kA) &&
        function_.values[inst.values[slot]].bank == Bank::Vector) {
      source = movable(source->values[kA]);
      if (source == nullptr) return nullptr;
    }
    if (source->memory != kA || source->has(kMask)) return nullptr;
    if (source->is_plain_load) return source->bytes[kA] >= inst.bytes[slot] ? source : nullptr;
    const bool embeds = has_evex(function_) && has(inst.opcode, kBroadcasts) && inst.bytes[slot] >= 16 &&
                        lane_bytes(inst.opcode) >= 4 &&
                        source->opcode == for_lanes(Opcode::Vpbroadcastb, lane_bytes(inst.opcode));
    return embeds ? source : nullptr;
  }

  void fold_load(Inst& inst) {
    if (!has(inst.opcode, kFolds) || inst.has_memory()) return;
    Slot last = inst.last_source();
    const Inst* load = foldable_load(inst, last);
    for (const Slot slot : {kA, kTied}) {
      if (load != nullptr || slot == last) continue;
      load = foldable_load(inst, slot);
      if (load == nullptr) continue;
      if (inst.opcode == Opcode::Cmp) {
        last = kA;
      } else if (!commute(inst, slot, last)) {
        load = nullptr;
      }
    }
    if (load == nullptr) return;
    Inst merged = inst;
    merged.broadcasts = !load->is_plain_load;
    replace(inst, merged.at(last, load->address(), inst.bytes[last]));
  }

  Function& function_;
  std::uint32_t block_ = 0;
  std::uint32_t unwritten_since_ = 0;  // Memory is the same now as at this instruction.
};

}  // namespace

void combine(Function& function) { Combiner(function).run(); }

}  // namespace lanewise::jit
