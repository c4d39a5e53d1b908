#include "vplan/lower/rules.h"

#include <algorithm>

namespace lanewise::vplan {

using ir::Op;

ir::Type LoweringRules::lanes_for_mask(ir::Type mask) const {
  return mask.with_element(ir::integer_type(std::min(32, vector_bytes * 8 / mask.lanes)));
}

LoweringRules choose_lowering_rules(const Target& target) {
  LoweringRules rules{target.vector_bytes, target.vectorizes};
  const auto full = [&](ir::Type element) { return element.with_lanes(target.vector_bytes / element.bytes()); };
  const auto cycles = [&](const Operation& operation) { return target.cost(operation).throughput; };
  for (ir::Type lane : {ir::kI8, ir::kI16, ir::kI32, ir::kI64}) {
    if (cycles({Op::UMulHi, full(lane)}) <= cycles({Op::Mul, full(lane)})) rules.cheap_high_products |= lane.bits();
  }
  rules.has_cheap_wide_conversions =
      cycles({Op::SToF, full(ir::kF64), full(ir::kI64)}) <= cycles({Op::FMul, full(ir::kF64)});
  return rules;
}

}  // namespace lanewise::vplan
