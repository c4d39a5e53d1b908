#include "opt/scalar/remove_unread_stores.h"

#include "opt/scalar/eliminate_loads.h"

namespace lanewise::opt {

using ir::Op;
using ir::ValueId;

namespace {

constexpr std::size_t kReleasedArgument = 2;  // Of the call that releases scratch memory.

/// Turns the calls that get and release these blocks into nothing, and has each seem to have been granted.
void remove_allocations(ir::Function& function, const ir::Values& bases) {
  const ValueId granted = function.insts.add({.op = Op::Const, .type = ir::kI64, .imm = 1});
  for (ir::BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      ir::Inst& inst = function[value];
      const bool releases = inst.op == Op::Call && inst.type.is_void() && bases.contains(inst.args[kReleasedArgument]);
      if (releases || bases.contains(value)) make_dead(inst);
      for (ValueId& arg : function.mutable_args(value)) {
        if (bases.contains(arg)) arg = granted;
      }
    }
  }
}

}  // namespace

void remove_unread_stores(Kernel& kernel) {
  constexpr std::size_t kMostAllocations = 64;
  ir::Function& function = kernel.edit();
  const auto storage_of = [&](ValueId access) { return function.info->arrays[function[access].array].storage; };
  ir::SmallVector<std::uint8_t, 64> is_read;
  is_read.resize(function.info->arrays.size(), 0);
  ir::Values scratch_writes;
  for (ir::BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if (inst.array == ir::ArrayId::none) continue;
      if (!ir::has(inst.op, ir::kWrites)) {
        is_read[ir::index_of(storage_of(value))] = 1;
      } else if (function[inst.args[0]].op == Op::Scratch || function[inst.args[0]].op == Op::Call) {
        scratch_writes.push_back(value);
      }
    }
  }

  bool has_changed = false;
  ir::Values heap_bases;
  for (ValueId write : scratch_writes) {
    if (is_read[ir::index_of(storage_of(write))] != 0) continue;
    const ValueId base = function[write].args[0];
    const bool is_new_block = function[base].op == Op::Call && !heap_bases.contains(base);
    if (is_new_block && heap_bases.size() < kMostAllocations) heap_bases.push_back(base);
    make_dead(function[write]);
    has_changed = true;
  }
  if (!has_changed) return;
  if (!heap_bases.empty()) remove_allocations(function, heap_bases);
  ir::remove_dead_code(function);
  kernel.changed_values();
  if (!heap_bases.empty()) eliminate_loads(kernel);  // Its copy folds their checks.
}

}  // namespace lanewise::opt
