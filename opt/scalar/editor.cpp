#include "opt/scalar/editor.h"

#include "opt/scalar/eliminate_loads.h"

namespace lanewise::opt {

using ir::BlockId;
using ir::Op;
using ir::ValueId;

void Editor::move_after(ValueId value) {
  block_ = function_[value].block;
  previous_ = value;
}

void Editor::move_to_start(BlockId block) {
  block_ = block;
  previous_ = ValueId::none;
}

void Editor::move_to_end(BlockId block) {
  block_ = block;
  previous_ = function_[block].last;
}

ValueId Editor::emit(const ir::Inst& inst) {
  ValueId next = previous_ == ValueId::none ? function_[block_].first : function_[previous_].next;
  for (; next != ValueId::none && function_[next].op == Op::Phi; next = function_[next].next) previous_ = next;
  return previous_ = function_.insert_after(block_, previous_, inst);
}

ValueId Editor::op(Op op, ir::Type type, std::initializer_list<ValueId> args) {
  ir::Inst inst{.op = op, .type = type, .line = previous_ == ValueId::none ? 0 : function_[previous_].line};
  function_.set_args(inst, args);
  return emit(inst);
}

ValueId Editor::binary(Op op, ValueId a, ValueId b) {
  return this->op(op, is_comparison(op) ? ir::kBool : function_[a].type, {a, b});
}

ValueId Editor::constant(ir::Type type, std::int64_t bits) {
  return function_.insts.add({.op = Op::Const, .type = type, .imm = canonical(type, bits)});
}

ValueId Editor::phi(BlockId block, std::span<const ValueId> inputs, std::int64_t name, std::uint32_t line) {
  if (std::ranges::count(inputs, inputs[0]) == std::ssize(inputs)) return inputs[0];
  ir::Inst inst{.op = Op::Phi, .type = function_[inputs[0]].type, .imm = name, .line = line};
  function_.set_args(inst, inputs);
  const ir::Values phis = phis_of(function_, block);
  return function_.insert_after(block, phis.empty() ? ValueId::none : phis.back(), inst);
}

ValueId Editor::loop_phi(BlockId header, ValueId initial, std::int64_t name, std::uint32_t line) {
  const ValueId value = phi(header, std::array{initial, ValueId::none}, name, line);
  set_next(value, value);
  return value;
}

void Editor::replace(ValueId old, ValueId value) {
  if (!replacements_.contains(old)) replacements_.resize(function_.insts.size(), ValueId::none);
  replacements_[old] = value;
}

bool Editor::is_replaced(ValueId value) const {
  return replacements_.contains(value) && replacements_[value] != ValueId::none;
}

ValueId Editor::replacement_of(ValueId value) const {
  while (is_replaced(value)) value = replacements_[value];
  return value;
}

bool Editor::finish() {
  if (function_.insts.size() == old_size_ && replacements_.size() == 0) return false;
  for (BlockId id : function_.order) {
    for (ValueId value : function_.insts_of(id)) {
      for (ValueId& arg : function_.mutable_args(value)) arg = replacement_of(arg);
    }
    function_[id].condition = replacement_of(function_[id].condition);
  }
  ir::remove_dead_code(function_);
  kernel_.changed_values();
  eliminate_loads(kernel_);
  return true;
}

}  // namespace lanewise::opt
