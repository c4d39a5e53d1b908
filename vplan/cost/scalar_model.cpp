#include "vplan/cost/scalar_model.h"

#include <cmath>

#include "vplan/cost/model.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::Op;
using ir::ValueId;

/// Of a branch on random data, both of whose sides are usual.
constexpr float kMispredictionRate = 0.5F;
constexpr float kPredictedBranchCycles = 0.25F;

class ScalarPricer {
 public:
  ScalarPricer(const analysis::Analyses& analyses, LoopId loop, Prices& prices)
      : analyses_(analyses), function_(analyses.function), loop_(loop), prices_(prices) {}

  ScalarCycles run() {
    for (ir::BlockId block : analyses_.loops[loop_].blocks) {
      if (analyses_.loops.innermost(block) == loop_) add_block(block);
    }
    // A way from one phi to another is no cycle, but with many phis it is a cheap bound on them all.
    constexpr std::size_t kMostPhis = 8;
    const ir::Values phis = phis_of(function_, analyses_.loops[loop_].header);
    const float busy = std::max(1.0F, work_.cycles(prices_.target));
    float carried = carried_latency(phis);
    if (carried > busy && phis.size() <= kMostPhis) {
      carried = 0;
      for (ValueId phi : phis) carried = std::max(carried, carried_latency({phi}));
    }
    // How often the data's branches are foreseen is not known. The geometric mean of always and never errs least, as a
    // ratio, in either case.
    const float foreseen = std::max(busy, carried);
    const float mispredicting = branches_on_data_ * kMispredictionRate * prices_.target.pipeline.misprediction;
    return {std::sqrt(foreseen * (foreseen + mispredicting)), foreseen};
  }

 private:
  struct Timed {
    ValueId value;
    float latency;
  };

  /// Gives its latency.
  float add_instruction(const ir::Inst& inst, float share) {
    if (inst.op == Op::Phi || inst.op == Op::Subscript) return 0;
    if (ir::is_division(inst.op)) {
      const ValueId divisor = inst.args[1];
      auto kind =
          analyses_.evolution.is_invariant(divisor, loop_) ? Division::Divisor::Invariant : Division::Divisor::Varying;
      if (function_.constant(divisor)) kind = Division::Divisor::Constant;
      const Sequence sequence =
          prices_.of({inst.op, inst.type, kind, analyses_.ranges[inst.args[0]], analyses_.ranges[divisor]});
      work_.add(sequence.work, share);
      return sequence.latency;
    }
    const bool stores = inst.op == Op::Store || inst.op == Op::AddPartial;
    const ir::Type operand = inst.arg_count > 0 ? function_[function_.args(inst)[0]].type : ir::Type{};
    const Op op = inst.op == Op::AddPartial ? Op::FAdd : inst.op;
    const Cost cost = prices_.cost(operation_of(op, stores ? function_[inst.args[2]].type : inst.type, operand));
    work_.add(op, cost, share);
    return cost.latency;
  }

  void add_block(ir::BlockId id) {
    const ir::Block& block = function_[id];
    const float share = analyses_.always_runs(id, loop_) ? 1 : block.cold ? kColdShare : kConditionalShare;
    for (ValueId value : function_.insts_of(id)) {
      const float latency = add_instruction(function_[value], share);
      if (block.cold) continue;
      hot_.push_back({value, latency});
      first_ = std::min(first_, ir::index_of(value));
      end_ = std::max(end_, ir::index_of(value) + 1);
    }
    if (block.terminator != ir::Terminator::Branch) return;
    const auto is_usual = [&](ir::BlockId target) {
      return analyses_.loops.contains(loop_, target) && !function_[target].cold;
    };
    if (std::ranges::all_of(block.targets, is_usual)) branches_on_data_ += share;
    work_.stalls += share * kPredictedBranchCycles;
  }

  /// The longest way from one of `phis` round to the next iteration.
  float carried_latency(const ir::Values& phis) const {
    if (hot_.empty()) return 0;
    ir::SmallVector<float, 128> depths(end_ - first_, -1);
    const auto depth = [&](ValueId value) {
      return ir::index_of(value) - first_ < depths.size() ? depths[ir::index_of(value) - first_] : -1;
    };
    for (const auto [value, latency] : hot_) {
      float& own = depths[ir::index_of(value) - first_];
      if (analyses_.evolution.carrier(value) == loop_) {
        if (phis.contains(value)) own = 0;
        continue;
      }
      for (ValueId arg : function_.args(value)) {
        if (depth(arg) >= 0) own = std::max(own, depth(arg) + latency);
      }
    }
    float longest = 0;
    for (ValueId phi : phis) longest = std::max(longest, depth(function_[phi].args[1]));
    return longest;
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  LoopId loop_;
  Prices& prices_;
  Work work_;
  float branches_on_data_ = 0;
  ir::SmallVector<Timed, 64> hot_;  // The loop's own instructions outside cold blocks, whose ids lie in first_..end_.
  std::uint32_t first_ = ~0U;
  std::uint32_t end_ = 0;
};

}  // namespace

ScalarCycles scalar_cycles(const analysis::Analyses& analyses, LoopId loop, Prices& prices) {
  return ScalarPricer(analyses, loop, prices).run();
}

}  // namespace lanewise::vplan
