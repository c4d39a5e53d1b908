#include "opt/loops/modulo.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::ValueId;

bool has_operands(const ir::Inst& inst, Op op, ValueId a, ValueId b) {
  return inst.op == op && ((inst.args[0] == a && inst.args[1] == b) || (inst.args[0] == b && inst.args[1] == a));
}

/// Whether `test` says that `remainder` is negative, given that `divisor` is positive.
bool tests_sign(const ir::Function& function, ValueId test, ValueId remainder, ValueId divisor) {
  const auto is_sign_test = [&](ValueId value) {
    const ir::Inst& less = function[value];
    return less.op == Op::SLt && function.constant(less.args[1]) == 0 &&
           (less.args[0] == remainder || has_operands(function[less.args[0]], Op::Xor, remainder, divisor));
  };
  const auto is_zero_test = [&](ValueId value) {
    const ir::Inst& differs = function[value];
    return differs.op == Op::Ne && differs.args[0] == remainder && function.constant(differs.args[1]) == 0;
  };
  const ir::Inst& both = function[test];
  if (both.op != Op::And) return is_sign_test(test);
  return (is_sign_test(both.args[0]) && is_zero_test(both.args[1])) ||
         (is_sign_test(both.args[1]) && is_zero_test(both.args[0]));
}

}  // namespace

std::optional<Modulo> as_modulo(const ir::Function& function, ValueId value) {
  const ir::Inst& inst = function[value];
  if (!inst.type.is_integer()) return std::nullopt;
  switch (inst.op) {
    case Op::SRem: return Modulo{Modulo::Kind::Truncated, inst.args[0], inst.args[1]};
    case Op::URem: return Modulo{Modulo::Kind::Unsigned, inst.args[0], inst.args[1]};
    case Op::And: return Modulo{Modulo::Kind::Mask, inst.args[0], inst.args[1]};
    case Op::Select: break;
    default: return std::nullopt;
  }
  const ValueId remainder = inst.args[2];
  const ValueId divisor = function[remainder].args[1];
  const bool is_floored = function[remainder].op == Op::SRem &&
                          has_operands(function[inst.args[1]], Op::Add, remainder, divisor) &&
                          tests_sign(function, inst.args[0], remainder, divisor);
  return is_floored ? std::optional(Modulo{Modulo::Kind::Floored, function[remainder].args[0], divisor}) : std::nullopt;
}

}  // namespace lanewise::opt
