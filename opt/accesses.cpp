#include "opt/accesses.h"

namespace lanewise::opt {

using analysis::LoopId;
using ir::Op;
using ir::ValueId;

LoopAccesses::LoopAccesses(const analysis::Analyses& analyses)
    : function_(analyses.function), loops_(analyses.loops.all().size()) {
  for (ir::BlockId block : function_.order) {
    for (ValueId value : function_.insts_of(block)) {
      if (function_[value].array == ir::ArrayId::none) continue;
      const ir::ArrayId storage = storage_of(value);
      const bool is_write = ir::has(function_[value].op, ir::kWrites);
      for (LoopId loop = analyses.loops.innermost(block); loop != LoopId::none; loop = analyses.loops[loop].parent) {
        loops_[loop].accesses.push_back(value);
        if (is_write && !writes(loop, storage)) loops_[loop].written.push_back(storage);
      }
    }
  }
}

bool is_plain_access(const ir::Inst& inst) {
  return (inst.op == Op::Load && inst.arg_count == 2) || (inst.op == Op::Store && inst.arg_count == 3);
}

std::optional<std::int64_t> constant_stride(const analysis::Analyses& analyses, ValueId index, LoopId loop) {
  const analysis::ScalarEvolution& evolution = analyses.evolution;
  // The counter of an inner loop that always runs alike does not change with this one.
  const auto is_unmoved = [&](ValueId factor) {
    if (factor == ValueId::none || evolution.is_invariant(factor, loop)) return true;
    const auto induction = evolution.induction(factor);
    return induction && evolution.carrier(factor) != loop && evolution.is_invariant(induction->start, loop) &&
           evolution.is_invariant(induction->step, loop);
  };
  analysis::Polynomial stride;
  for (const analysis::Term& term : evolution.polynomial(index).terms) {
    if (std::ranges::all_of(term.factors, is_unmoved)) continue;
    const ValueId atom = term.factors[0];
    if (!term.is_linear() || evolution.carrier(atom) != loop) return std::nullopt;
    const auto induction = evolution.induction(atom);
    if (!induction) return std::nullopt;
    stride.add(induction->step, term.coefficient);
  }
  return stride.wrapped ? std::nullopt : stride.as_constant();
}

}  // namespace lanewise::opt
