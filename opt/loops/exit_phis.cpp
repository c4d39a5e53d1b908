#include "opt/loops/exit_phis.h"

#include <map>

namespace lanewise::opt {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::ValueId;

class ExitPhis {
 public:
  ExitPhis(Kernel& kernel, std::span<const LoopId> loops)
      : analyses_(kernel.analyses()), function_(kernel.edit()), owners_(function_.blocks.size(), LoopId::none) {
    for (LoopId loop : loops) {
      for (BlockId block : analyses_.loops[loop].blocks) owners_[block] = loop;
    }
  }

  void run() {
    for (BlockId block : function_.order) {
      if (analyses_.dominators.reachable(block)) redirect_uses_in(block);
    }
    // Their inputs may call for more of them.
    while (!unfinished_.empty()) {
      const auto [phi, value] = unfinished_.back();
      unfinished_.pop_back();
      add_inputs(phi, value);
    }
  }

 private:
  struct Unfinished {
    ValueId phi;
    ValueId value;
  };

  void redirect_uses_in(BlockId id) {
    // A failing block is copied with its check.
    const BlockId user = fails_at_once(function_, id) ? function_[id].predecessors[0] : id;
    for (ValueId value : function_.insts_of(id)) {
      for (std::size_t k = 0; k < function_[value].arg_count; ++k) {
        const BlockId where = function_[value].op == ir::Op::Phi ? function_[id].predecessors[k] : user;
        const ValueId seen = seen_from(where, function_.args(value)[k]);
        function_.mutable_args(value)[k] = seen;
      }
    }
    if (function_[id].terminator == ir::Terminator::Branch) {
      function_[id].condition = seen_from(id, function_[id].condition);
    }
  }

  /// The value itself inside its loop. Outside, a phi in the first block out of the loop that dominates `block`.
  ValueId seen_from(BlockId block, ValueId value) {
    const LoopId loop = owners_[function_[value].block];
    if (loop == LoopId::none || owners_[block] == loop) return value;
    if (!analyses_.dominators.dominates(function_[value].block, block)) {  // The edge is never taken.
      return function_.insts.add({.op = ir::Op::Poison, .type = function_[value].type});
    }
    while (owners_[analyses_.dominators.parent(block)] != loop) block = analyses_.dominators.parent(block);
    const auto [entry, is_new] = phis_.try_emplace({block, value});
    if (is_new) {
      const ir::Inst inst = function_[value];
      const std::int64_t name = inst.op == ir::Op::Phi ? inst.imm : -1;
      entry->second = function_.insert_after(block, ValueId::none,
                                             {.op = ir::Op::Phi, .type = inst.type, .imm = name, .line = inst.line});
      unfinished_.push_back({entry->second, value});
    }
    return entry->second;
  }

  void add_inputs(ValueId phi, ValueId value) {
    ir::Values inputs;
    for (BlockId from : function_[function_[phi].block].predecessors) inputs.push_back(seen_from(from, value));
    function_.set_args(function_[phi], inputs);
  }

  const analysis::Analyses& analyses_;
  ir::Function& function_;
  ir::Table<BlockId, LoopId> owners_;
  std::map<std::pair<BlockId, ValueId>, ValueId> phis_;
  ir::SmallVector<Unfinished> unfinished_;
};

}  // namespace

void add_exit_phis(Kernel& kernel, std::span<const LoopId> loops) { ExitPhis(kernel, loops).run(); }

}  // namespace lanewise::opt
