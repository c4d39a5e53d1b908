#include "vplan/cost/scalar_model.h"

#include <cmath>

#include "vplan/cost/model.h"

namespace lanewise::vplan {
namespace {

using analysis::LoopId;
using ir::BlockId;
using ir::Op;
using ir::ValueId;

/// Of a branch on random data, both of whose sides are usual.
constexpr float kMispredictionRate = 0.5F;
constexpr float kPredictedBranchCycles = 0.25F;
/// Each trial prices the whole loop again.
constexpr int kMostTrials = 16;
constexpr std::size_t kMostPhis = 8;

class ScalarPricer {
 public:
  ScalarPricer(const analysis::Analyses& analyses, LoopId loop, Prices& prices)
      : analyses_(analyses),
        function_(analyses.function),
        loop_(loop),
        prices_(prices),
        phis_(phis_of(function_, analyses.loops[loop].header)) {}

  ScalarPlan run() {
    const std::vector<BlockId>& blocks = analyses_.loops[loop_].blocks;
    for (BlockId block : blocks) {
      if (analyses_.loops.innermost(block) == loop_) {
        add_block(block);
      } else {
        // A chain may lead through an inner loop, whose time is counted apart.
        for (ValueId phi : phis_of(function_, block)) add_to_chains(phi, 0);
      }
    }
    carried_ = longest_cycle();
    for (std::size_t k = 0; k < blocks.size() && branches_on_data_ > 0 && trials_ < kMostTrials; ++k) {
      if (!may_be_head(blocks[k])) continue;
      if (const std::optional<Hammock> hammock = find_hammock(analyses_, loop_, k)) try_flattening(*hammock);
    }
    if (carried_ > busy()) regroup();
    const float foreseen = cycles();
    const float mispredicting = std::max(0.0F, branches_on_data_) * kMispredictionRate * misprediction();
    plan_.cycles = {std::sqrt(foreseen * (foreseen + mispredicting)), foreseen};
    constexpr float kSlack = 1.25F;
    plan_.is_chain_bound = carried_ > kSlack * busy();
    return std::move(plan_);
  }

 private:
  struct Timed {
    ValueId value;
    float latency;
    int hammock = -1;  // Among those flattened, if it waits for the conditions of one.
  };

  /// For each id from `first_`, the cycles by which it follows some phis, or -1 if it does not wait for them.
  using Depths = ir::SmallVector<float, 128>;

  float misprediction() const { return prices_.target.pipeline.misprediction; }
  float busy() const { return std::max(1.0F, work_.cycles(prices_.target)); }
  float cycles() const { return std::max(busy(), carried_); }
  float share_of(BlockId block) const {
    return analyses_.always_runs(block, loop_) ? 1 : function_[block].cold ? kColdShare : kConditionalShare;
  }

  /// Gives its latency.
  float add_operation(const Operation& operation, float count) {
    const Cost cost = prices_.cost(operation);
    work_.add(operation.op, cost, count);
    return cost.latency;
  }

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
    return add_operation(operation_of(op, stores ? function_[inst.args[2]].type : inst.type, operand), share);
  }

  void add_to_chains(ValueId value, float latency) {
    hot_.push_back({value, latency});
    first_ = std::min(first_, ir::index_of(value));
    end_ = std::max(end_, ir::index_of(value) + 1);
  }

  void add_block(BlockId id) {
    const ir::Block& block = function_[id];
    const float share = share_of(id);
    for (ValueId value : function_.insts_of(id)) {
      const float latency = add_instruction(function_[value], share);
      if (!block.cold) add_to_chains(value, latency);
    }
    if (block.terminator != ir::Terminator::Branch) return;
    if (branches_within(analyses_, loop_, id)) branches_on_data_ += share;
    work_.stalls += share * kPredictedBranchCycles;
  }

  // Flattening.

  bool may_be_head(BlockId block) const {
    if (analyses_.loops.innermost(block) != loop_ || !branches_within(analyses_, loop_, block)) return false;
    const auto holds_block = [&](const Hammock& hammock) { return hammock.arms.contains(block); };
    return !function_[block].cold && std::ranges::none_of(plan_.flattened, holds_block);
  }

  /// Its head, and those of its arms that choose between two ways.
  ir::SmallVector<BlockId, 8> forks_of(const Hammock& hammock) const {
    ir::SmallVector<BlockId, 8> forks{hammock.head};
    for (BlockId arm : hammock.arms) {
      if (branches_within(analyses_, loop_, arm)) forks.push_back(arm);
    }
    return forks;
  }

  /// Whether the builder will make a minimum or a maximum of the select for `phi`.
  bool is_extremum(const ir::Inst& phi, const ir::Inst& test) const {
    if (phi.arg_count != 2 || !ir::is_comparison(test.op) || ir::has(test.op, ir::kCommutes)) return false;
    return test.op != Op::FLe && std::is_permutation(phi.args.begin(), phi.args.begin() + 2, test.args.begin());
  }

  void add_select(Timed& timed, const ir::Inst& test, float count) {
    const ir::Inst& phi = function_[timed.value];
    if (is_extremum(phi, test)) {
      timed.latency = add_operation({phi.type.is_float() ? Op::FMin : Op::SMin, phi.type}, count);
      return;
    }
    timed.hammock = static_cast<int>(plan_.flattened.size()) - 1;
    timed.latency = add_operation({Op::Select, phi.type}, count);
    // A condition that is not on floats must first get into a vector register.
    if (phi.type.is_float() && ir::info(test.op).signature != ir::Signature::FloatCompare) {
      timed.latency += add_operation({Op::Broadcast, ir::kBool.with_lanes(2)}, count);
    }
  }

  /// Changes the work and the latencies to those with the hammock flattened.
  void flatten(const Hammock& hammock) {
    constexpr float kOperationsToRedirect = 3;  // An access's own address, the spare one, and the choice.
    plan_.flattened.push_back(hammock);
    const float share = share_of(hammock.head);
    const ir::Inst& test = function_[function_[hammock.head].condition];
    const auto forks = static_cast<float>(forks_of(hammock).size());
    for (Timed& timed : hot_) {
      const ir::Inst& inst = function_[timed.value];
      const bool is_in_arm = hammock.arms.contains(inst.block);
      if (inst.op == Op::Phi && (is_in_arm || inst.block == hammock.join)) add_select(timed, test, share * forks);
      if (!is_in_arm) continue;
      add_instruction(inst, share * (1 - kConditionalShare));
      if (inst.op != Op::Load && inst.op != Op::Store) continue;
      timed.latency += add_operation({Op::Select, ir::kI64}, share * (kOperationsToRedirect + 2 * (forks - 1)));
      timed.hammock = static_cast<int>(plan_.flattened.size()) - 1;
    }
    for (BlockId fork : forks_of(hammock)) {
      branches_on_data_ -= share_of(fork);
      work_.stalls -= share_of(fork) * kPredictedBranchCycles;
    }
    carried_ = longest_cycle();
  }

  /// Such a load would wait for the store's address, and so for the condition, in every iteration.
  bool stores_what_is_loaded(const Hammock& hammock) const {
    const auto is_loaded = [&](ir::ArrayId array) {
      return std::ranges::any_of(hot_, [&](const Timed& timed) {
        return function_[timed.value].op == Op::Load && function_[timed.value].array == array;
      });
    };
    for (BlockId arm : hammock.arms) {
      for (ValueId value : function_.insts_of(arm)) {
        if (function_[value].op == Op::Store && is_loaded(function_[value].array)) return true;
      }
    }
    return false;
  }

  void try_flattening(const Hammock& hammock) {
    float erratic = 0;
    float misses = 0;
    for (BlockId fork : forks_of(hammock)) {
      const float chance = chance_of_erratic(analyses_, loop_, function_[fork].condition);
      if (chance == 0 && fork == hammock.head) return;
      erratic = std::max(erratic, chance);
      misses += share_of(fork) * kMispredictionRate;
    }
    ++trials_;
    if (stores_what_is_loaded(hammock)) return;
    const float foreseen = cycles();
    const float carried = carried_;
    const auto before = std::tuple(work_, hot_, branches_on_data_, carried_);
    flatten(hammock);
    // After a miss, the CPU too must wait for whatever the condition adds to the chain.
    const float unforeseen = foreseen + misses * (misprediction() + std::max(0.0F, carried_ - carried));
    if (cycles() < foreseen * std::pow(unforeseen / foreseen, erratic)) return;
    std::tie(work_, hot_, branches_on_data_, carried_) = before;
    plan_.flattened.pop_back();
  }

  // Chains.

  /// Shortens the longest cycle.
  void regroup() {
    constexpr std::size_t kMostInstructions = 200;
    if (phis_.size() > kMostPhis || hot_.size() > kMostInstructions || !analyses_.loops[loop_].children.empty()) return;
    const auto cycle_of = [&](ValueId phi) { return carried_latency({phi}); };
    const Depths depths = depths_from({phis_.size() == 1 ? phis_[0] : std::ranges::max(phis_, {}, cycle_of)});
    ir::Values late;
    for (const Timed& timed : hot_) {
      if (depth_of(timed.value, depths) >= 0) late.push_back(timed.value);
    }
    plan_.runs = find_runs(function_, late);
    for (const Regrouped& member : plan_.runs) {
      if (member.inner >= 0) std::ranges::find(hot_, member.value, &Timed::value)->latency = 0;
    }
    if (!plan_.runs.empty()) carried_ = longest_cycle();
  }

  float longest_cycle() const {
    // A way from one phi to another is no cycle, but with many phis it is a cheap bound on them all.
    const float bound = carried_latency(phis_);
    if (bound <= busy() || phis_.size() > kMostPhis) return bound;
    float longest = 0;
    for (ValueId phi : phis_) longest = std::max(longest, carried_latency({phi}));
    return longest;
  }

  float depth_of(ValueId value, const Depths& depths) const {
    return ir::index_of(value) - first_ < depths.size() ? depths[ir::index_of(value) - first_] : -1;
  }

  Depths depths_from(const ir::Values& phis) const {
    Depths depths(end_ - first_, -1);
    for (const Timed& timed : hot_) {
      float& own = depths[ir::index_of(timed.value) - first_];
      if (analyses_.evolution.carrier(timed.value) == loop_) {
        if (phis.contains(timed.value)) own = 0;
        continue;
      }
      const auto wait_for = [&](ValueId arg) {
        if (const float depth = depth_of(arg, depths); depth >= 0) own = std::max(own, depth + timed.latency);
      };
      for (ValueId arg : function_.args(timed.value)) wait_for(arg);
      if (timed.hammock < 0) continue;
      for (BlockId fork : forks_of(plan_.flattened[timed.hammock])) wait_for(function_[fork].condition);
    }
    return depths;
  }

  /// The longest way from one of `phis` round to the next iteration.
  float carried_latency(const ir::Values& phis) const {
    if (hot_.empty()) return 0;
    const Depths depths = depths_from(phis);
    float longest = 0;
    for (ValueId phi : phis) longest = std::max(longest, depth_of(function_[phi].args[1], depths));
    return longest;
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  LoopId loop_;
  Prices& prices_;
  const ir::Values phis_;
  ScalarPlan plan_;
  Work work_;
  float carried_ = 0;
  float branches_on_data_ = 0;
  int trials_ = 0;
  ir::SmallVector<Timed, 64> hot_;  // The instructions that chains may pass, whose ids lie in first_..end_.
  std::uint32_t first_ = ~0U;
  std::uint32_t end_ = 0;
};

}  // namespace

ScalarPlan plan_scalar_loop(const analysis::Analyses& analyses, LoopId loop, Prices& prices) {
  return ScalarPricer(analyses, loop, prices).run();
}

}  // namespace lanewise::vplan
