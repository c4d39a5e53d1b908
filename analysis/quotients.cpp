#include "analysis/quotients.h"

namespace lanewise::analysis {

using ir::Op;

std::int64_t constant_divisor(const ir::Function& function, const ir::Inst& inst) {
  constexpr std::int64_t kLargestShift = 32;
  if (inst.op == Op::SDiv || inst.op == Op::UDiv) return function.constant(inst.args[1]).value_or(0);
  if (inst.op != Op::AShr && inst.op != Op::LShr) return 0;
  const std::int64_t count = function.constant(inst.args[1]).value_or(0);
  return count > 0 && count <= kLargestShift ? std::int64_t{1} << count : 0;
}

Unrounded without_rounding(const ir::Function& function, const Polynomial& polynomial) {
  constexpr std::int64_t kLargestGroup = 1024;
  for (const Term& term : polynomial.terms) {
    if (!term.is_linear()) continue;
    const ir::Inst* rounded = &function[term.factors[0]];
    if (rounded->op == Op::SMax && function.constant(rounded->args[1]) == 0) rounded = &function[rounded->args[0]];
    const std::int64_t mask = rounded->op == Op::And ? function.constant(rounded->args[1]).value_or(0) : 0;
    const bool clears_low_bits = -kLargestGroup <= mask && mask < 0;
    const std::int64_t group = clears_low_bits ? -mask : constant_divisor(function, *rounded);
    const std::int64_t sign = term.coefficient < 0 ? -1 : 1;
    if (group < 2 || group > kLargestGroup || term.coefficient != sign * (clears_low_bits ? 1 : group)) continue;
    return {(polynomial - Polynomial{0, {term}}).add(polynomial_of(function, rounded->args[0]), sign), sign * group};
  }
  return {polynomial};
}

}  // namespace lanewise::analysis
