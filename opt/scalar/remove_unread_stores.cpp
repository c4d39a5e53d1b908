#include "opt/scalar/remove_unread_stores.h"

namespace lanewise::opt {

using ir::Op;
using ir::ValueId;

void remove_unread_stores(Kernel& kernel) {
  ir::Function& function = kernel.edit();
  const auto storage_of = [&](ValueId access) { return function.info->arrays[function[access].array].storage; };
  ir::SmallVector<std::uint8_t, 64> is_read;
  is_read.resize(function.info->arrays.size(), 0);
  ir::Values stack_writes;
  for (ir::BlockId block : function.order) {
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if (inst.array == ir::ArrayId::none) continue;
      if (!ir::has(inst.op, ir::kWrites)) {
        is_read[ir::index_of(storage_of(value))] = 1;
      } else if (function[inst.args[0]].op == Op::Scratch) {
        stack_writes.push_back(value);
      }
    }
  }

  bool has_changed = false;
  for (ValueId write : stack_writes) {
    if (is_read[ir::index_of(storage_of(write))] != 0) continue;
    make_dead(function[write]);
    has_changed = true;
  }
  if (!has_changed) return;
  ir::remove_dead_code(function);
  kernel.changed_values();
}

}  // namespace lanewise::opt
