#include "opt/accesses.h"

#include "analysis/aliasing.h"

namespace lanewise::opt {

using analysis::Element;
using analysis::LoopId;
using ir::Op;
using ir::ValueId;

namespace {

constexpr std::size_t kMostAccesses = 96;
constexpr std::size_t kMostPromotions = 16;
constexpr int kLongestForwarding = 3;

}  // namespace

LoopAccesses::LoopAccesses(const analysis::Analyses& analyses)
    : function_(analyses.function), loops_(analyses.loops.all().size()), is_read_(function_.info->arrays.size()) {
  for (ir::BlockId block : function_.order) {
    for (ValueId value : function_.insts_of(block)) {
      if (function_[value].array == ir::ArrayId::none) continue;
      const ir::ArrayId storage = storage_of(value);
      const bool is_write = ir::has(function_[value].op, ir::kWrites);
      if (!is_write) is_read_[storage] = 1;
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

std::vector<PromotedElement> find_promotions(const analysis::Analyses& analyses, const analysis::Prover& prover,
                                             const LoopAccesses& accesses, LoopId loop) {
  const ir::Function& function = analyses.function;
  std::vector<PromotedElement> promotions;
  if (accesses.of(loop).size() > kMostAccesses) return promotions;
  ir::Values seen;
  for (ValueId store : accesses.of(loop)) {
    const ir::Inst& inst = function[store];
    if (inst.op != Op::Store || !is_plain_access(inst) || seen.contains(store)) continue;
    if (!analyses.evolution.is_invariant(inst.args[0], loop) || !analyses.evolution.is_invariant(inst.args[1], loop)) {
      continue;
    }
    PromotedElement element;
    bool is_alone = true;
    for (ValueId other : accesses.of(loop)) {
      const ir::Inst& access = function[other];
      if (is_plain_access(access) && access.args[0] == inst.args[0] && access.args[1] == inst.args[1]) {
        element.accesses.push_back(other);
      } else {
        is_alone = is_alone && !may_alias(function, Element(inst), Element(access), prover, access.block);
      }
    }
    seen.append(element.accesses);
    if (is_alone && promotions.size() < kMostPromotions) promotions.push_back(std::move(element));
  }
  return promotions;
}

ir::SmallVector<ForwardedLoad> find_forwarded_loads(const analysis::Analyses& analyses, const LoopAccesses& accesses,
                                                    LoopId loop) {
  const ir::Function& function = analyses.function;
  ir::SmallVector<ForwardedLoad> found;
  if (!analyses.loops[loop].children.empty() || accesses.of(loop).size() > kMostAccesses) return found;
  for (ValueId load : accesses.of(loop)) {
    const ir::Inst& read = function[load];
    if (read.op != Op::Load || !is_plain_access(read) || !analyses.evolution.is_invariant(read.args[0], loop)) continue;
    ir::Values stores;
    for (ValueId other : accesses.of(loop)) {
      const bool is_write = ir::has(function[other].op, ir::kWrites);
      if (is_write && accesses.storage_of(other) == accesses.storage_of(load)) stores.push_back(other);
    }
    if (stores.size() != 1) continue;
    const ir::Inst& write = function[stores[0]];
    if (!is_plain_access(write) || write.args[0] != read.args[0] || write.args[1] == read.args[1]) continue;
    if (!analyses.always_runs(write.block, loop)) continue;

    const auto lag = offset_between(function, Element(read), Element(write));
    const std::int64_t stride = constant_stride(analyses, write.args[1], loop).value_or(0);
    if (stride == 0 || stride < -INT32_MAX || stride > INT32_MAX) continue;
    for (int distance = 1; distance <= kLongestForwarding; ++distance) {
      if (lag == distance * stride) found.push_back({load, stores[0], distance});
    }
  }
  return found;
}

}  // namespace lanewise::opt
