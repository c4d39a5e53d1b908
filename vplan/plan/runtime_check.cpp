#include "vplan/plan/runtime_check.h"

namespace lanewise::vplan {

bool is_predictable(const analysis::Analyses& analyses, const analysis::Shapes& shapes, analysis::LoopId loop,
                    ir::ValueId condition, bool outcome) {
  if (analyses.evolution.is_invariant(condition, loop)) return true;
  const ir::Inst& test = analyses.function[condition];
  if (ir::info(test.op).signature != ir::Signature::IntCompare) return false;
  const bool left_is_fixed = analyses.evolution.is_invariant(test.args[0], loop);
  if (!left_is_fixed && !analyses.evolution.is_invariant(test.args[1], loop)) return false;
  const analysis::Shape moving = shapes[test.args[left_is_fixed ? 1 : 0]];
  if (!moving.affine || !moving.stride || *moving.stride == INT64_MIN) return false;
  if (test.op != ir::Op::Eq && test.op != ir::Op::Ne) return true;
  return (test.op == ir::Op::Ne) == outcome && std::abs(*moving.stride) == 1;
}

}  // namespace lanewise::vplan
