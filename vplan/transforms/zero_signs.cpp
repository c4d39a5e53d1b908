#include "vplan/transforms/zero_signs.h"

#include "analysis/recurrences.h"

namespace lanewise::vplan {

using ir::Op;
using ir::ValueId;

namespace {

bool is_never_negative_zero(const ir::Function& function, ValueId value, int depth) {
  const ir::Inst& inst = function[value];
  if (inst.op == Op::Const) return inst.imm != analysis::identity_of(Op::FAdd, inst.type);
  if (inst.op == Op::FAbs || inst.op == Op::SToF || inst.op == Op::UToF) return true;
  if (inst.op == Op::FMul) return inst.args[0] == inst.args[1];
  if (depth == 0 || (inst.op != Op::FAdd && inst.op != Op::Sqrt)) return false;
  const auto holds = [&](ValueId arg) { return is_never_negative_zero(function, arg, depth - 1); };
  return std::ranges::any_of(function.args(inst), holds);
}

}  // namespace

bool is_never_negative_zero(const ir::Function& function, ValueId value) {
  constexpr int kDeepest = 4;
  return is_never_negative_zero(function, value, kDeepest);
}

ZeroSign zero_sign_of(const ir::Function& function, const ir::Values& terms) {
  const auto keeps_sign = [&](ValueId term) { return is_never_negative_zero(function, term); };
  if (std::ranges::all_of(terms, keeps_sign)) return ZeroSign::Same;
  return function.info->is_fast ? ZeroSign::Ignored : ZeroSign::MayDiffer;
}

}  // namespace lanewise::vplan
