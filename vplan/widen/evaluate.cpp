#include "vplan/widen/evaluate.h"

#include <map>

namespace lanewise::vplan {

using ir::ValueId;

ValueId evaluate(const ir::Function& function, ValueId value, Lowering& lowering,
                 const std::function<ValueId(ValueId)>& leaf) {
  if (const ValueId known = leaf(value); known != ValueId::none) return known;
  std::map<ValueId, ValueId> copies;
  ir::Values pending{value};
  while (!pending.empty()) {
    const ValueId next = pending.back();
    pending.pop_back();
    const auto [entry, is_new] = copies.try_emplace(next);
    if (!is_new) continue;
    entry->second = leaf(next);
    if (entry->second == ValueId::none) pending.append(function.args(next));
  }
  // Operands have lower ids than their users.
  for (auto& [source, copy] : copies) {
    if (copy != ValueId::none) continue;
    ir::Inst inst = function[source];
    for (int k = 0; k < inst.arg_count; ++k) inst.args[k] = copies[inst.args[k]];
    inst.flags &= ~ir::kNoWrap;
    copy = lowering.emit(inst);
  }
  return copies[value];
}

}  // namespace lanewise::vplan
