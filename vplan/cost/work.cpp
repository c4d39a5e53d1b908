#include "vplan/cost/work.h"

namespace lanewise::vplan {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::Type;
using ir::ValueId;

namespace {

constexpr float kColdShare = 0.01F;
constexpr float kConditionalShare = 0.6F;
/// A branch on data is mispredicted now and then.
constexpr float kBranchCycles = 4;

Operation operation_of(const ir::Function& function, const ir::Inst& inst, int lanes) {
  if (inst.op == Op::Store || inst.op == Op::AddPartial) {
    return {inst.op == Op::Store ? Op::Store : Op::FAdd, function[inst.args[2]].type.with_lanes(lanes)};
  }
  const bool has_operand = ir::is_comparison(inst.op) || ir::info(inst.op).signature == ir::Signature::Conversion;
  return {inst.op, inst.type.with_lanes(lanes), has_operand ? function[inst.args[0]].type.with_lanes(lanes) : Type{}};
}

}  // namespace

void Work::add(Op op, Cost cost, float count) {
  const float busy = cost.throughput * count;
  switch (op) {
    case Op::FDiv:
    case Op::Sqrt: division += busy; break;
    case Op::Load:
    case Op::Gather: reads += busy; break;
    case Op::Store:
    case Op::Scatter: writes += busy; break;
    default: arithmetic += busy; break;
  }
  instructions += op == Op::Gather || op == Op::Scatter ? 2 * busy : count;
}

/// Different kinds of arithmetic share some of their units.
float Work::cycles(const Target& target) const {
  const float busiest =
      std::max({0.65F * arithmetic, division, reads, writes, instructions / target.pipeline.issue_width});
  return busiest + 0.1F * (arithmetic + reads + writes) + 0.04F * instructions + serial;
}

Cost cost_of(const ir::Function& function, const ir::Inst& inst, int lanes, const Target& target) {
  const Operation operation = operation_of(function, inst, lanes);
  if (!ir::is_division(inst.op)) return target.cost(operation);
  const bool is_invariant = function[inst.args[1]].block != inst.block;
  if (lanes == 1 && !is_invariant) return target.cost(operation);
  const bool is_through_floats = lanes > 1 && inst.type == ir::kI64;
  const Cost core = is_invariant ? target.cost({is_through_floats ? Op::FMul : Op::UMulHi,
                                                is_through_floats ? ir::kF64.with_lanes(lanes) : operation.type})
                                 : target.cost({Op::FDiv, ir::kF64.with_lanes(std::min(lanes, 4))});
  const float repeats = is_invariant ? 1 : static_cast<float>(lanes) / (inst.type.bits() == 64 ? 4 : 6);
  return {core.throughput * repeats + 1.5F, core.latency + 12};
}

float share_of(const analysis::Analyses& analyses, BlockId block) {
  const LoopId loop = analyses.loops.innermost(block);
  if (analyses.always_runs(block, loop)) return 1;
  return analyses.function[block].cold ? kColdShare : kConditionalShare;
}

float carried_latency(const analysis::Analyses& analyses, LoopId loop, const ir::Values& phis,
                      const std::function<float(ValueId)>& latency) {
  if (phis.empty()) return 0;
  const ir::Function& function = analyses.function;
  const std::uint32_t first = ir::index_of(std::ranges::min(phis));
  ir::SmallVector<float, 128> depths;
  const auto depth = [&](ValueId value) {
    return ir::index_of(value) - first < depths.size() ? depths[ir::index_of(value) - first] : -1;
  };
  for (BlockId block : analyses.loops[loop].blocks) {
    if (analyses.loops.innermost(block) != loop || function[block].cold) continue;
    for (ValueId value : function.insts_of(block)) {
      float deepest = -1;
      for (ValueId arg : function.args(value)) deepest = std::max(deepest, depth(arg));
      const bool is_start = block == analyses.loops[loop].header && function[value].op == Op::Phi;
      if (ir::index_of(value) < first || (is_start ? !phis.contains(value) : deepest < 0)) continue;
      depths.resize(std::max<std::size_t>(depths.size(), ir::index_of(value) - first + 1), -1);
      depths[ir::index_of(value) - first] = is_start ? 0 : deepest + latency(value);
    }
  }
  float longest = 0;
  for (ValueId phi : phis) longest = std::max(longest, depth(function[phi].args[1]));
  return longest;
}

float scalar_cycles(const analysis::Analyses& analyses, LoopId loop, const Target& target) {
  const ir::Function& function = analyses.function;
  Work work;
  for (BlockId id : analyses.loops[loop].blocks) {
    if (analyses.loops.innermost(id) != loop) continue;
    const float share = share_of(analyses, id);
    for (ValueId value : function.insts_of(id)) {
      const ir::Inst& inst = function[value];
      if (inst.op != Op::Phi && inst.op != Op::Subscript) work.add(inst.op, cost_of(function, inst, 1, target), share);
    }
    const ir::Block& block = function[id];
    const auto is_usual = [&](BlockId target) {
      return analyses.loops.contains(loop, target) && !function[target].cold;
    };
    if (block.terminator != ir::Terminator::Branch) continue;
    work.serial += share * (std::ranges::all_of(block.targets, is_usual) ? kBranchCycles : 0.25F);
  }
  const auto latency = [&](ValueId value) {
    return function[value].op == Op::Subscript ? 0 : cost_of(function, function[value], 1, target).latency;
  };
  // A way from one phi to another is no cycle, but with many phis it is a cheap bound on them all.
  constexpr std::size_t kMostPhis = 8;
  const ir::Values phis = phis_of(function, analyses.loops[loop].header);
  float longest = carried_latency(analyses, loop, phis, latency);
  const float busy = std::max(1.0F, work.cycles(target));
  if (longest > busy && phis.size() <= kMostPhis) {
    longest = 0;
    for (ValueId phi : phis) longest = std::max(longest, carried_latency(analyses, loop, {phi}, latency));
  }
  return std::max(busy, longest);
}

}  // namespace lanewise::vplan
