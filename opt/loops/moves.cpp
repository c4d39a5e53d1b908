#include "opt/loops/moves.h"

#include <numeric>

namespace lanewise::opt {

using ir::Op;

std::optional<std::int64_t> position_stride(const analysis::Analyses& analyses, LoopId loop, ValueId value) {
  constexpr std::int64_t kLargestStride = 1 << 20;
  const ir::Inst& inst = analyses.function[value];
  if (!inst.type.is_integer() || inst.op == Op::Subscript) return std::nullopt;
  const std::optional<std::int64_t> stride = constant_stride(analyses, value, loop);
  if (!stride || *stride < -kLargestStride || *stride > kLargestStride) return std::nullopt;
  if (analyses.loops[loop].children.empty()) return stride;
  const auto is_of_inner_loop = [&](const analysis::Term& term) {
    return analyses.evolution.carrier(term.factors[0]) != loop &&
           !analyses.evolution.is_invariant(analysis::Polynomial{0, {term}}, loop);
  };
  return std::ranges::any_of(analyses.evolution.polynomial(value).terms, is_of_inner_loop) ? std::nullopt : stride;
}

std::int64_t common_stride(const analysis::Analyses& analyses, LoopId loop) {
  std::int64_t common = 0;
  for (BlockId block : analyses.loops[loop].blocks) {
    for (ValueId value : analyses.function.insts_of(block)) {
      const ir::Inst& inst = analyses.function[value];
      if (inst.op != Op::Subscript) continue;
      common = std::gcd(common, position_stride(analyses, loop, inst.args[1]).value_or(0));
      if (common == 1) return 1;
    }
  }
  return common;
}

bool MoveMatcher::is_moved(ValueId a, ValueId b, int copy) {
  if (a == ValueId::none || b == ValueId::none) return a == b;
  if (function_[a].type != function_[b].type || --budget_ < 0) return false;
  if (analyses_.evolution.is_invariant(a, loop_)) return a == b;
  if (const std::optional<std::int64_t> stride = position_stride(analyses_, loop_, a)) {
    const auto distance = (analyses_.evolution.polynomial(b) - analyses_.evolution.polynomial(a)).as_constant();
    return *stride % copies_ == 0 && distance == *stride / copies_ * copy;
  }
  const bool is_plain = ir::has(function_[a].op, ir::kPure) && function_[a].op != Op::Select;
  return is_plain ? is_same_operation(a, b, copy) : is_moved_specially(a, b, copy);
}

bool MoveMatcher::are_moved(std::span<const ValueId> a, std::span<const ValueId> b, int copy) {
  return std::ranges::equal(a, b, [&](ValueId left, ValueId right) { return is_moved(left, right, copy); });
}

bool MoveMatcher::is_same_operation(ValueId a, ValueId b, int copy) {
  const ir::Inst& left = function_[a];
  const ir::Inst& right = function_[b];
  if (left.op != right.op || left.type != right.type || left.array != right.array || left.flags != right.flags)
    return false;
  if (left.imm != right.imm && left.op != Op::Phi && left.op != Op::Fail) return false;  // Theirs only name them.
  if (are_moved(function_.args(left), function_.args(right), copy)) return true;
  return ir::has(left.op, ir::kCommutes) &&
         are_moved(function_.args(left), std::array{right.args[1], right.args[0]}, copy);
}

}  // namespace lanewise::opt
