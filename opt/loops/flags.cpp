#include "opt/loops/flags.h"

#include "opt/loops/partial_iteration.h"
#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using analysis::Interval;
using ir::Op;

constexpr int kLargestWithFlag = 400;             // Instructions.
constexpr std::int64_t kFewestTripsToStop = 256;  // A shorter loop is over before a mispredicted exit would be.
constexpr int kDeepestCondition = 4;
constexpr int kWidestMerge = 3;
constexpr std::size_t kMostMerges = 32;
constexpr std::size_t kMostCandidates = 256;

/// Adds the phis of loops that `condition` is made of, or compares with a constant, if they start as a constant.
void add_tested_phis(const analysis::Analyses& analyses, ValueId condition, int depth, ir::Values& phis) {
  const ir::Function& function = analyses.function;
  const ir::Inst& inst = function[condition];
  const bool is_merge = inst.op == Op::Phi && analyses.evolution.carrier(condition) == LoopId::none;
  if (inst.op == Op::Not || inst.op == Op::And || inst.op == Op::Or || (is_merge && inst.arg_count <= kWidestMerge)) {
    if (depth == 0) return;
    for (ValueId operand : function.args(inst)) add_tested_phis(analyses, operand, depth - 1, phis);
    return;
  }
  ValueId tested = condition;
  if (ir::info(inst.op).signature == ir::Signature::IntCompare) {
    if (function.constant(inst.args[0])) tested = inst.args[1];
    if (function.constant(inst.args[1])) tested = inst.args[0];
  }
  if (analyses.evolution.carrier(tested) == LoopId::none || !function.constant(function[tested].args[0])) return;
  if (phis.size() < kMostCandidates && !phis.contains(tested) && !analyses.evolution.induction(tested)) {
    phis.push_back(tested);
  }
}

/// What a comparison gives for all operands in two intervals, if that is one thing.
std::optional<bool> compare(Op op, Interval a, Interval b) {
  if (op == Op::Eq || op == Op::Ne) {
    if (a.high < b.low || b.high < a.low) return op == Op::Ne;
    return a.low == b.high && a.high == b.low ? std::optional(op == Op::Eq) : std::nullopt;
  }
  if ((op == Op::ULt || op == Op::ULe) && (a.low < 0 || b.low < 0)) return std::nullopt;
  const bool or_equal = op == Op::SLe || op == Op::ULe;
  if (or_equal ? a.high <= b.low : a.high < b.low) return true;
  if (or_equal ? a.low > b.high : a.low >= b.high) return false;
  return std::nullopt;
}

class FlagFinder {
 public:
  FlagFinder(const analysis::Analyses& analyses, ValueId phi)
      : analyses_(analyses),
        function_(analyses.function),
        flag_{.loop = analyses.evolution.carrier(phi), .phi = phi},
        loop_(analyses.loops[flag_.loop]),
        first_(*function_.constant(function_[phi].args[0])),
        next_(function_[phi].args[1]) {}

  std::optional<Flag> run() {
    if (!find_merges() || !(is_bool() ? stays_raised() : find_decided_tests())) return std::nullopt;
    find_raising_edges();
    return flag_;
  }

 private:
  using Blocks = ir::SmallVector<BlockId, 16>;

  bool is_bool() const { return function_[flag_.phi].type.is_bool(); }
  bool is_merge(ValueId value) const {
    const Op op = function_[value].op;
    if ((op != Op::Phi && op != Op::Select) || analyses_.evolution.is_invariant(value, flag_.loop)) return false;
    return function_[value].block != loop_.header && !analyses_.evolution.induction(value);
  }
  std::span<const ValueId> inputs_of(ValueId merge) const {
    return function_.args(merge).subspan(function_[merge].op == Op::Select ? 1 : 0);
  }

  /// Follows the next value back through phis and selects, to what is assigned. Says whether they are few.
  bool find_merges() {
    const auto add = [&](ValueId value) {
      if (value == flag_.phi || function_[value].op == Op::Poison) return;
      ir::Values& list = is_merge(value) ? merges_ : assigned_;
      if (!list.contains(value)) list.push_back(value);
    };
    add(next_);
    for (std::size_t k = 0; k < merges_.size() && k < kMostMerges; ++k)
      std::ranges::for_each(inputs_of(merges_[k]), add);
    return merges_.size() <= kMostMerges && !assigned_.empty();
  }

  bool stays_raised() {
    const bool raised = first_ == 0;
    flag_.tests.push_back({flag_.phi, raised});
    PartialIteration iteration(analyses_, flag_.loop);
    iteration.assume(flag_.phi, raised);
    iteration.walk([](ValueId) {});
    return !iteration.may_take(loop_.latch, loop_.header) || iteration.outcome(next_) == raised;
  }

  /// In `while at < 0 && i < n`, the flag's test hides the counter's from the analyses.
  Interval range_of(ValueId value) const {
    const Interval known = analyses_.ranges[value];
    if (analyses_.evolution.carrier(value) != flag_.loop) return known;
    const auto stops_overflow = [&](BlockId id) {
      const ir::Block& block = function_[id];
      if (block.terminator != ir::Terminator::Branch || !analyses_.always_runs(id, flag_.loop)) return false;
      const ir::Inst& test = function_[block.condition];
      return test.op == Op::SLt && test.args[0] == value && !analyses_.loops.contains(flag_.loop, block.targets[1]);
    };
    const auto steps_by_one = [&](ValueId next) {
      const ir::Inst& inst = function_[next];
      return next == value || (inst.op == Op::Add && inst.args[0] == value && function_.constant(inst.args[1]) == 1);
    };
    const ValueId next = function_[value].args[1];
    const bool rises = is_merge(next) ? std::ranges::all_of(inputs_of(next), steps_by_one) : steps_by_one(next);
    if (!rises || std::ranges::none_of(loop_.blocks, stops_overflow)) return known;
    return {analyses_.ranges[function_[value].args[0]].low, known.high};
  }

  /// Says whether some test has one outcome for all that is assigned to an integer.
  bool find_decided_tests() {
    Interval later = range_of(assigned_[0]);
    for (ValueId value : assigned_) later = hull(later, range_of(value));
    bool tells_apart = false;
    for (BlockId block : loop_.blocks) {
      for (ValueId value : function_.insts_of(block)) {
        const std::optional<bool> outcome = outcome_within(value, later);
        if (!outcome) continue;
        flag_.tests.push_back({value, *outcome});
        tells_apart |= outcome != outcome_within(value, {first_, first_});
      }
    }
    flag_.starts_raised = !tells_apart;
    return !flag_.tests.empty();
  }

  std::optional<bool> outcome_within(ValueId test, Interval flag) const {
    const ir::Inst& inst = function_[test];
    if (ir::info(inst.op).signature != ir::Signature::IntCompare) return std::nullopt;
    if (inst.args[0] == flag_.phi) return compare(inst.op, flag, analyses_.ranges[inst.args[1]]);
    if (inst.args[1] == flag_.phi) return compare(inst.op, analyses_.ranges[inst.args[0]], flag);
    return std::nullopt;
  }

  bool is_raised_value(ValueId value) const {
    return is_bool() ? function_.constant(value) == 1 - first_ : assigned_.contains(value);
  }

  void find_raising_edges() {
    Blocks after_raising;
    for (BlockId block : loop_.blocks) {
      if (analyses_.loops.innermost(block) != flag_.loop || block == loop_.header) continue;
      Blocks reached;
      for (BlockId from : function_[block].predecessors) {
        const Edge edge{from, block};
        if (after_raising.contains(from) || !assigns_along(edge)) continue;
        const Blocks rest = blocks_from(block);
        int budget = kMostMerges;
        if (!is_raised_after(edge, rest, next_, budget)) continue;
        flag_.raising.push_back(edge);
        reached = rest;
      }
      after_raising.append(reached);
    }
  }

  bool assigns_along(Edge edge) const {
    const auto& predecessors = function_[edge.to].predecessors;
    const auto side = std::ranges::find(predecessors, edge.from) - predecessors.begin();
    return std::ranges::any_of(phis_of(function_, edge.to), [&](ValueId phi) {
      return merges_.contains(phi) && is_raised_value(function_.args(phi)[side]);
    });
  }

  /// The rest of the iteration.
  Blocks blocks_from(BlockId first) const {
    Blocks reached{first};
    for (BlockId block : std::span(loop_.blocks).subspan(1)) {
      const auto is_reached = [&](BlockId from) { return reached.contains(from); };
      if (std::ranges::any_of(function_[block].predecessors, is_reached)) reached.push_back(block);
    }
    return reached;
  }

  bool is_raised_after(Edge edge, const Blocks& rest, ValueId value, int& budget) const {
    if (is_raised_value(value)) return true;
    if (!is_merge(value) || --budget < 0) return false;
    const ir::Inst& merge = function_[value];
    const bool is_carried = analyses_.evolution.carrier(value) != LoopId::none;
    if (merge.op == Op::Phi && (is_carried || !rest.contains(merge.block))) return false;
    const auto inputs = inputs_of(value);
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      if (merge.op == Op::Phi) {
        const BlockId from = function_[merge.block].predecessors[k];
        if (merge.block == edge.to ? from != edge.from : !rest.contains(from)) continue;
      }
      if (!is_raised_after(edge, rest, inputs[k], budget)) return false;
    }
    return true;
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  Flag flag_;
  const analysis::Loop& loop_;
  std::int64_t first_;
  ValueId next_;
  ir::Values merges_;
  ir::Values assigned_;
};

/// Whether a flag only skips the reading of its own next value, as in `found = found || x[i] < 0`. That is a reduction
/// as it stands, which a loop with other work had better keep than be split.
bool only_skips_own_update(Kernel& kernel, ValueId phi) {
  const analysis::Analyses& analyses = kernel.analyses();
  const ir::Function& function = analyses.function;
  const LoopId loop = analyses.evolution.carrier(phi);
  const ir::Inst& next = function[function[phi].args[1]];
  if (next.op != Op::Phi || phis_of(function, next.block).size() != 1) return false;
  const BlockId fork = analyses.dominators.parent(next.block);
  if (function[fork].condition != phi) return false;
  for (BlockId id : analyses.loops[loop].blocks) {
    if (id != fork && function[id].terminator == ir::Terminator::Branch && function[id].condition == phi) return false;
    const bool is_skipped =
        id != fork && analyses.dominators.dominates(fork, id) && !analyses.dominators.dominates(next.block, id);
    const auto stays = [&](BlockId target) { return analyses.loops.innermost(target) == loop; };
    if (is_skipped && !std::ranges::all_of(ir::live_successors(function, id), stays)) return false;
    for (ValueId value : function.insts_of(id)) {
      const ir::Inst& inst = function[value];
      if (inst.op != Op::Phi && std::ranges::count(function.args(inst), phi) != 0) return false;
      if (!is_skipped || inst.op == Op::Phi || ir::has(inst.op, ir::kPure)) continue;
      if (inst.op != Op::Load || !constant_stride(analyses, inst.args[1], loop)) return false;
    }
  }
  return true;
}

/// Its phis other than inductions.
ir::Values variables_of(const analysis::Analyses& analyses, LoopId loop) {
  ir::Values phis = phis_of(analyses.function, analyses.loops[loop].header);
  phis.erase_if([&](ValueId phi) { return analyses.evolution.induction(phi).has_value(); });
  return phis;
}

bool has_other_work(Kernel& kernel, LoopId loop) {
  return !kernel.accesses().written_by(loop).empty() || variables_of(kernel.analyses(), loop).size() > 1;
}

/// The phis on which a branch or a select in their own loop depends.
ir::Values steering_phis(const analysis::Analyses& analyses) {
  const ir::Function& function = analyses.function;
  ir::Values phis;
  for (BlockId block : function.order) {
    if (analyses.loops.innermost(block) == LoopId::none || !analyses.dominators.reachable(block)) continue;
    const auto add = [&](ValueId condition) {
      const std::size_t known = phis.size();
      add_tested_phis(analyses, condition, kDeepestCondition, phis);
      const auto has_ended = [&](ValueId phi) {
        return !analyses.loops.contains(analyses.evolution.carrier(phi), block);
      };
      phis.resize(std::remove_if(phis.begin() + known, phis.end(), has_ended) - phis.begin());
    };
    for (ValueId value : function.insts_of(block)) {
      if (function[value].op == Op::Select) add(function[value].args[0]);
    }
    if (function[block].terminator == ir::Terminator::Branch) add(function[block].condition);
  }
  return phis;
}

}  // namespace

std::vector<Flag> find_flags(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  ir::Values phis = steering_phis(analyses);
  // An integer comes first, since it is mostly raised in the first iteration, and no other flag's start is then known.
  std::ranges::stable_sort(phis, {}, [&](ValueId phi) {
    return std::pair(analyses.evolution.carrier(phi), analyses.function[phi].type.is_bool());
  });
  std::vector<Flag> flags;
  int growth = 0;
  for (ValueId phi : phis) {
    const LoopId loop = analyses.evolution.carrier(phi);
    const BlockId header = analyses.loops[loop].header;
    if (analyses.function[header].cold || analyses.loops[loop].blocks.size() > kLargestWithFlag) continue;
    const auto holds_loop = [&](const Flag& flag) { return analyses.loops.contains(flag.loop, header); };
    if (std::ranges::any_of(flags, holds_loop)) continue;
    const int size = size_of(analyses, loop);
    if (size > kLargestWithFlag || growth + 2 * size > kMostGrowth) continue;
    if (only_skips_own_update(kernel, phi) && has_other_work(kernel, loop)) continue;
    if (std::optional<Flag> flag = FlagFinder(analyses, phi).run()) {
      flags.push_back(std::move(*flag));
      growth += 2 * size;
    }
  }
  return flags;
}

std::vector<Flag> find_answers(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  const ir::Function& function = analyses.function;
  std::vector<Flag> flags;
  for (LoopId id : analyses.loops.all().ids()) {
    const analysis::Loop& loop = analyses.loops[id];
    if (loop.parent != LoopId::none || !loop.children.empty() || function[loop.header].cold) continue;
    const auto is_flag = [&](ValueId phi) {
      return function[phi].type.is_bool() && function.constant(function[phi].args[0]);
    };
    const ir::Values phis = phis_of(function, loop.header);
    const ValueId* answer = std::ranges::find_if(phis, is_flag);
    if (answer == phis.end() || has_other_work(kernel, id) || size_of(analyses, id) > kLargestWithFlag) continue;
    const auto& trips = analyses.trip_counts[id];
    if (!trips || !trips->exact || trips->constant.value_or(kFewestTripsToStop) < kFewestTripsToStop) continue;
    if (std::optional<Flag> flag = FlagFinder(analyses, *answer).run()) flags.push_back(std::move(*flag));
  }
  return flags;
}

}  // namespace lanewise::opt
