#include "opt/loops/partial_iteration.h"

namespace lanewise::opt {

using ir::BlockId;
using ir::Op;
using ir::ValueId;

std::optional<bool> PartialIteration::outcome(ValueId condition) const {
  if (const auto constant = analyses_.function.constant(condition)) return *constant != 0;
  const auto found = outcomes_.find(condition);
  return found == outcomes_.end() ? std::nullopt : std::optional(found->second);
}

bool PartialIteration::may_take(BlockId from, BlockId to) const {
  const ir::Block& block = analyses_.function[from];
  if (!running_.contains(from)) return false;
  return block.terminator != ir::Terminator::Branch || outcome(block.condition) != (to != block.targets[0]);
}

ir::Values PartialIteration::possible_inputs(ValueId value) const {
  const ir::Function& function = analyses_.function;
  const ir::Inst& inst = function[value];
  ir::Values inputs;
  if (inst.op == Op::Select) {
    if (outcome(inst.args[0]) != false) inputs.push_back(inst.args[1]);
    if (outcome(inst.args[0]) != true) inputs.push_back(inst.args[2]);
  } else if (inst.op == Op::Phi && analyses_.evolution.carrier(value) == analysis::LoopId::none) {
    const auto& predecessors = function[inst.block].predecessors;
    for (std::size_t k = 0; k < predecessors.size(); ++k) {
      if (may_take(predecessors[k], inst.block)) inputs.push_back(function.args(inst)[k]);
    }
  }
  return inputs;
}

ValueId PartialIteration::chosen(ValueId value) const {
  const ir::Values inputs = possible_inputs(value);
  const bool agree = !inputs.empty() && std::ranges::count(inputs, inputs[0]) == std::ssize(inputs);
  return agree ? inputs[0] : ValueId::none;
}

void PartialIteration::deduce(ValueId value) {
  const ir::Inst& inst = analyses_.function[value];
  if (!inst.type.is_bool()) return;
  if (inst.op == Op::Not) {
    if (const auto operand = outcome(inst.args[0])) assume(value, !*operand);
  } else if (inst.op == Op::And || inst.op == Op::Or) {
    const bool decisive = inst.op == Op::Or;
    const auto left = outcome(inst.args[0]);
    const auto right = outcome(inst.args[1]);
    if (left == decisive || right == decisive) {
      assume(value, decisive);
    } else if (left && right) {
      assume(value, !decisive);
    }
  } else if (const ir::Values inputs = possible_inputs(value); !inputs.empty()) {
    const auto first = outcome(inputs[0]);
    const auto agrees = [&](ValueId input) { return outcome(input) == first; };
    if (first && std::ranges::all_of(inputs, agrees)) assume(value, *first);
  }
}

}  // namespace lanewise::opt
