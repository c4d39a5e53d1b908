#include "jit/x86/select/conditions.h"

#include "ir/frame.h"
#include "jit/x86/select/masks.h"
#include "jit/x86/select/scalars.h"

namespace lanewise::jit {

bool sets_flags(const ir::Inst& inst) {
  return inst.type == ir::kBool && (ir::is_comparison(inst.op) || inst.op == Op::Any || inst.op == Op::Stopped);
}

bool fuses(const ir::Function& function, ValueId condition, ir::BlockId user) {
  const ir::Inst& inst = function[condition];
  if (!sets_flags(inst)) return false;
  if (inst.block == user) return true;
  if (ir::info(inst.op).signature != ir::Signature::IntCompare) return false;
  const bool has_one_variable = function.constant(inst.args[0]) || function.constant(inst.args[1]);
  return has_one_variable || function[inst.block].loop_depth >= function[user].loop_depth;
}

Condition set_flags(Operands& operands, ValueId condition, ir::BlockId user) {
  const ir::Function& function = operands.function;
  Builder& builder = operands.builder;
  const ir::Inst& inst = function[condition];
  if (fuses(function, condition, user)) return evaluate_into_flags(operands, inst);
  if (inst.op == Op::Not && inst.block == user) {
    return !(fuses(function, inst.args[0], user) ? evaluate_into_flags(operands, function[inst.args[0]])
                                                 : set_flags(operands, inst.args[0], user));
  }
  if (inst.op == Op::And && inst.block == user) {
    const Value x = operands.value(inst.args[0]);
    return test_bools(builder, x, operands.value(inst.args[1]));
  }
  const Value truth = operands.value(condition);
  return test_bits(builder, ir::kI32, truth, truth);
}

Condition evaluate_into_flags(Operands& operands, const ir::Inst& inst) {
  const ir::Function& function = operands.function;
  Builder& builder = operands.builder;
  if (inst.op == Op::Any) return test_any(builder, operands.mask(inst.args[0]));
  if (inst.op == Op::Stopped) {
    const Value flag = builder.homed(Bank::General, 8, Home::Argument, ir::frame::kStopFlag);
    Inst poll = Inst(Opcode::Cmp).at(kA, {.base = flag}, 4).with_imm(0);
    poll.is_poll = true;
    builder.emit(poll);
    return Condition::Greater;
  }
  const ir::Inst& left = function[inst.args[0]];
  const bool asks_if_zero = (inst.op == Op::Eq || inst.op == Op::Ne) && function.constant(inst.args[1]) == 0;
  if (asks_if_zero && left.op == Op::And && left.block == inst.block) {
    const Value x = operands.value(left.args[0]);
    const Condition some_bit = test_bits(builder, left.type, x, operands.value(left.args[1]));
    return inst.op == Op::Ne ? some_bit : !some_bit;
  }
  const Value x = operands.value(inst.args[0]);
  return compare_scalars(builder, inst.op, left.type, x, operands.value(inst.args[1]));
}

}  // namespace lanewise::jit
