#include "opt/outer_values.h"

#include <algorithm>

namespace lanewise::opt {

using ir::BlockId;
using ir::ValueId;

OuterValues outer_values_of(const analysis::Analyses& analyses, analysis::LoopId nest) {
  const ir::Function& function = analyses.function;
  const analysis::Loop& loop = analyses.loops[nest];
  ir::Table<ValueId, std::uint8_t> needed(function.insts.size(), 0);
  const auto need_operands = [&](BlockId block) {
    for (ValueId value : function.insts_of(block)) {
      for (ValueId arg : function.args(value)) needed[arg] = 1;
    }
  };
  for (BlockId id : loop.blocks) {
    const ir::Block& block = function[id];
    need_operands(id);
    if (block.terminator == ir::Terminator::Branch) needed[block.condition] = 1;
    for (BlockId target : block.successors()) {
      if (id != loop.header && fails_at_once(function, target)) need_operands(target);
    }
  }

  std::vector<ValueId> before;
  for (BlockId block : function.order) {
    if (block == loop.header) break;
    for (ValueId value : function.insts_of(block)) before.push_back(value);
  }
  OuterValues values;
  for (auto value = before.rbegin(); value != before.rend(); ++value) {
    if (needed[*value] == 0) continue;
    const bool is_pure = ir::has(function[*value].op, ir::kPure);
    (is_pure ? values.computed : values.inputs).push_back(*value);
    for (ValueId arg : is_pure ? function.args(*value) : std::span<const ValueId>()) needed[arg] = 1;
  }
  std::ranges::reverse(values.computed);
  return values;
}

}  // namespace lanewise::opt
