#include "vplan/cost/scalar_model.h"

#include <cmath>

#include "vplan/cost/model.h"
#include "vplan/cost/scalar_chains.h"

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
        for (ValueId phi : phis_of(function_, block)) chains_.add(phi, 0);
      }
    }
    carried_ = longest_cycle();
    if (branches_on_data_ > 0) flatten_hammocks();
    if (analyses_.loops[loop_].children.empty()) {
      if (carried_ > busy()) regroup();
      unroll();
    }
    carried_ /= chains_in_flight();
    const float foreseen = cycles();
    const float mispredicting = std::max(0.0F, branches_on_data_) * kMispredictionRate * misprediction();
    plan_.cycles = {std::sqrt(foreseen * (foreseen + mispredicting)), foreseen};
    return std::move(plan_);
  }

 private:
  using Link = ScalarChains::Link;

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
    // Conditions that are combined must first leave the flags.
    constexpr float kCyclesFromFlags = 2;
    if (inst.type.is_bool() && (op == Op::And || op == Op::Or))
      return kCyclesFromFlags + add_operation({op, ir::kI32}, 3 * share);
    return add_operation(operation_of(op, stores ? function_[inst.args[2]].type : inst.type, operand), share);
  }

  void add_block(BlockId id) {
    const ir::Block& block = function_[id];
    const float share = share_of(id);
    for (ValueId value : function_.insts_of(id)) {
      const float latency = add_instruction(function_[value], share);
      if (!block.cold) chains_.add(value, latency);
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

  void add_select(Link& link, const ir::Values& conditions, float count) {
    const ir::Inst& test = function_[conditions[0]];
    const ir::Inst& phi = function_[link.value];
    if (is_extremum(phi, test)) {
      link.latency = add_operation({phi.type.is_float() ? Op::FMin : Op::SMin, phi.type}, count);
      return;
    }
    chains_.wait_for(link, conditions);
    link.latency = add_operation({Op::Select, phi.type}, count);
    // A condition that is not on floats must first get into a vector register.
    if (phi.type.is_float() && ir::info(test.op).signature != ir::Signature::FloatCompare) {
      link.latency += add_operation({Op::Broadcast, ir::kBool.with_lanes(2)}, count);
    }
  }

  /// Changes the work and the latencies to those with the hammock flattened.
  void flatten(const Hammock& hammock) {
    constexpr float kOperationsToRedirect = 3;  // An access's own address, the spare one, and the choice.
    const float share = share_of(hammock.head);
    ir::Values conditions;
    for (BlockId fork : forks_of(hammock)) conditions.push_back(function_[fork].condition);
    const auto forks = static_cast<float>(conditions.size());
    for (Link& link : chains_.links()) {
      const ir::Inst& inst = function_[link.value];
      const bool is_in_arm = hammock.arms.contains(inst.block);
      if (inst.op == Op::Phi && (is_in_arm || inst.block == hammock.join)) add_select(link, conditions, share * forks);
      if (!is_in_arm) continue;
      add_instruction(inst, share * (1 - kConditionalShare));
      if (inst.op != Op::Load && inst.op != Op::Store) continue;
      link.latency += add_operation({Op::Select, ir::kI64}, share * (kOperationsToRedirect + 2 * (forks - 1)));
      chains_.wait_for(link, conditions);
    }
    for (BlockId fork : forks_of(hammock)) {
      branches_on_data_ -= share_of(fork);
      work_.stalls -= share_of(fork) * kPredictedBranchCycles;
    }
    carried_ = longest_cycle();
  }

  /// Such a load would wait for the store's address, and so for the condition, in every iteration.
  bool stores_what_is_loaded(const Hammock& hammock) const {
    return std::ranges::any_of(chains_.links(), [&](const Link& link) {
      const ir::Inst& inst = function_[link.value];
      return inst.op == Op::Load && hammock.stored.contains(inst.array);
    });
  }

  /// Those that store are decided first. Where such a branch stays, a second on the same values is foreseen from it.
  void flatten_hammocks() {
    const std::vector<BlockId>& blocks = analyses_.loops[loop_].blocks;
    std::vector<Hammock> without_stores;
    ir::Values kept;
    int trials = 0;
    for (std::size_t k = 0; k < blocks.size() && trials < kMostTrials; ++k) {
      if (!may_be_head(blocks[k])) continue;
      const std::optional<Hammock> hammock = find_hammock(analyses_, loop_, k);
      if (!hammock) continue;
      ++trials;
      if (hammock->stored.empty()) {
        without_stores.push_back(*hammock);
      } else if (!try_flattening(*hammock)) {
        kept.push_back(function_[hammock->head].condition);
      }
    }
    for (const Hammock& hammock : without_stores) {
      const ir::Inst& test = function_[function_[hammock.head].condition];
      const auto is_alike = [&](ValueId other) {
        return ir::is_comparison(test.op) && std::ranges::is_permutation(function_.args(test), function_.args(other));
      };
      if (may_be_head(hammock.head) && std::ranges::none_of(kept, is_alike)) try_flattening(hammock);
    }
  }

  bool try_flattening(const Hammock& hammock) {
    if (stores_what_is_loaded(hammock)) return false;
    float erratic = 0;
    float misses = 0;
    for (BlockId fork : forks_of(hammock)) {
      const float chance = chance_of_erratic(analyses_, loop_, function_[fork].condition);
      if (chance == 0 && fork == hammock.head) return false;
      erratic = std::max(erratic, chance);
      misses += share_of(fork) * kMispredictionRate;
    }
    // A store on one side alone mostly records something rare.
    if (hammock.storing_arms == 1) erratic *= erratic;
    const float foreseen = cycles();
    const float carried = carried_;
    const auto before = std::tuple(work_, chains_, branches_on_data_, carried_);
    flatten(hammock);
    // After a miss, the CPU too must wait for whatever the condition adds to the chain.
    const float unforeseen = foreseen + misses * (misprediction() + std::max(0.0F, carried_ - carried));
    if (cycles() < foreseen * std::pow(unforeseen / foreseen, erratic)) {
      plan_.flattened.push_back(hammock);
      return true;
    }
    std::tie(work_, chains_, branches_on_data_, carried_) = before;
    return false;
  }

  void unroll() {
    constexpr float kSlack = 1.25F;
    plan_.unrolling = choose_unrolling(analyses_, loop_, carried_ > kSlack * busy());
    const Unrolling& unrolling = plan_.unrolling;
    if (unrolling.factor == 1) return;
    const auto factor = static_cast<float>(unrolling.factor);
    const float tests_saved = 1 - 1 / factor + static_cast<float>(unrolling.checks.size());
    add_operation({Op::Add, ir::kI64}, -(1 - 1 / factor) - tests_saved);
    work_.stalls -= tests_saved * kPredictedBranchCycles;
    if (unrolling.sums.empty()) return;
    float longest = 0;
    for (ValueId phi : phis_) {
      longest = std::max(longest, chains_.cycle_of({phi}) / (unrolling.sums.contains(phi) ? factor : 1));
    }
    carried_ = longest;
  }

  // Chains.

  /// The CPU starts on the next run of a short inner loop while this one's chain is under way, if it starts afresh.
  float chains_in_flight() const {
    const LoopId parent = analyses_.loops[loop_].parent;
    const auto& trips = analyses_.trip_counts[loop_];
    if (parent == LoopId::none || !trips || !trips->exact || trips->constant.value_or(0) == 0) return 1;
    const auto starts_afresh = [&](ValueId phi) {
      return analyses_.evolution.is_invariant(function_[phi].args[0], parent);
    };
    if (!std::ranges::all_of(phis_, starts_afresh)) return 1;
    const float instructions = std::max(1.0F, work_.instructions) * static_cast<float>(*trips->constant);
    return 1 + prices_.target.pipeline.scheduler_entries / instructions;
  }

  /// Shortens the longest cycle.
  void regroup() {
    constexpr std::size_t kMostInstructions = 200;
    if (phis_.size() > kMostPhis || chains_.links().size() > kMostInstructions) return;
    const auto cycle_of = [&](ValueId phi) { return chains_.cycle_of({phi}); };
    const ir::Values late = chains_.followers_of(phis_.size() == 1 ? phis_[0] : std::ranges::max(phis_, {}, cycle_of));
    plan_.runs = find_runs(function_, late, phis_);
    for (const Regrouped& member : plan_.runs) {
      if (member.inner >= 0) std::ranges::find(chains_.links(), member.value, &Link::value)->latency = 0;
    }
    if (!plan_.runs.empty()) carried_ = longest_cycle();
  }

  float longest_cycle() const {
    // A way from one phi to another is no cycle, but with many phis it is a cheap bound on them all.
    const float bound = chains_.cycle_of(phis_);
    if (bound <= busy() || phis_.size() > kMostPhis) return bound;
    float longest = 0;
    for (ValueId phi : phis_) longest = std::max(longest, chains_.cycle_of({phi}));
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
  ScalarChains chains_{analyses_, loop_};
};

}  // namespace

ScalarPlan plan_scalar_loop(const analysis::Analyses& analyses, LoopId loop, Prices& prices) {
  return ScalarPricer(analyses, loop, prices).run();
}

}  // namespace lanewise::vplan
