#include "opt/scalar/sink_stores.h"

#include <algorithm>

#include "opt/scalar/alike.h"

namespace lanewise::opt {
namespace {

using ir::BlockId;
using ir::Op;
using ir::ValueId;
using ir::Values;

class StoreSinker {
 public:
  explicit StoreSinker(ir::Function& function) : function_(function) {}

  /// Says whether it moved a store, which may uncover another.
  bool sink_into(BlockId join) {
    Values stores;
    for (BlockId side : function_[join].predecessors) {
      stores.push_back(final_store(side));
      if (stores.back() == ValueId::none) return false;
    }
    if (!are_one(operands(stores, 0)) || !are_all_alike(operands(stores, 1))) return false;
    const auto is_of_same_array = [&](ValueId store) { return function_[store].array == function_[stores[0]].array; };
    if (!std::ranges::all_of(stores, is_of_same_array)) return false;

    ir::Inst store = function_[stores[0]];
    ir::Inst phi{.op = Op::Phi, .type = function_[store.args[2]].type, .imm = store.spelling, .line = store.line};
    function_.set_args(phi, operands(stores, 2));
    previous_ = store.args[2] = function_.insert_after(join, ValueId::none, phi);
    while (is_phi(function_[previous_].next)) previous_ = function_[previous_].next;
    store.args[1] = recompute(operands(stores, 1), join);
    function_.insert_after(join, previous_, store);
    for (ValueId old : stores) make_dead(function_[old]);
    return true;
  }

 private:
  bool is_phi(ValueId value) const { return value != ValueId::none && function_[value].op == Op::Phi; }

  /// The store of a block after which it only computes and jumps, or none.
  ValueId final_store(BlockId block) const {
    if (function_[block].terminator != ir::Terminator::Jump) return ValueId::none;
    ValueId last = ValueId::none;
    for (ValueId value : function_.insts_of(block)) {
      const ir::Inst& inst = function_[value];
      if (inst.op == Op::Poison || ir::has(inst.op, ir::kPure)) continue;
      last = inst.op == Op::Store && is_plain_access(inst) ? value : ValueId::none;
    }
    return last;
  }

  Values operands(const Values& values, int k) const {
    Values result;
    for (ValueId value : values) result.push_back(function_[value].args[k]);
    return result;
  }

  static bool are_one(const Values& values) { return std::ranges::count(values, values[0]) == std::ssize(values); }

  bool are_all_alike(const Values& values) const {
    return std::ranges::all_of(values, [&](ValueId value) { return are_alike(function_, values[0], value); });
  }

  ValueId recompute(const Values& values, BlockId join) {
    if (are_one(values)) return values[0];
    ir::Inst inst = function_[values[0]];
    for (int k = 0; k < inst.arg_count; ++k) inst.args[k] = recompute(operands(values, k), join);
    return previous_ = function_.insert_after(join, previous_, inst);
  }

  ir::Function& function_;
  ValueId previous_ = ValueId::none;
};

}  // namespace

void sink_stores(Kernel& kernel) {
  constexpr int kMostStores = 8;
  ir::Function& function = kernel.edit();
  StoreSinker sinker(function);
  ir::Table<BlockId, std::uint8_t> is_done(function.blocks.size());
  bool has_changed = false;
  for (BlockId block : function.order) {
    const auto& sides = function[block].predecessors;
    const bool is_join =
        sides.size() > 1 && std::ranges::all_of(sides, [&](BlockId side) { return is_done[side] != 0; });
    for (int k = 0; is_join && k < kMostStores && sinker.sink_into(block); ++k) has_changed = true;
    is_done[block] = 1;
  }
  if (!has_changed) return;
  ir::remove_dead_code(function);
  kernel.changed_values();
}

}  // namespace lanewise::opt
