#include "opt/loops/rounds.h"

#include <unordered_map>

#include "ir/frame.h"
#include "opt/loops/moves.h"

namespace lanewise::opt {
namespace {

using ir::Op;

constexpr std::int64_t kMostUnrolledRounds = 16;
/// Past the last action comes the end of the iteration, which has the next number. These have none.
constexpr int kLeaves = -1000000;
constexpr int kUnknown = -2000000;

/// The actions of a body, numbered in order, and how control passes between them.
class Flow {
 public:
  Flow(const analysis::Analyses& analyses, LoopId loop)
      : analyses_(analyses), function_(analyses.function), loop_(loop) {
    for (BlockId block : std::span(analyses.loops[loop].blocks).subspan(1)) {
      if (!analyses.dominators.reachable(block)) continue;
      const std::size_t first = actions.size();
      for (ValueId value : function_.insts_of(block)) {
        if (ir::has(function_[value].op, ir::kPure)) continue;
        numbers_[value] = static_cast<int>(actions.size());
        actions.push_back({block, value});
      }
      if (ir::live_successors(function_, block).size() == 2) actions.push_back({block});
      if (actions.size() > first) spans_[block] = {static_cast<int>(first), static_cast<int>(actions.size()) - 1};
    }
  }

  int number_of(ValueId value) const { return numbers_.contains(value) ? numbers_.at(value) : kUnknown; }

  /// The action that follows, on one side if this one is a branch.
  int after(int number, std::size_t side) const {
    BlockId block = actions[number].block;
    if (spans_.at(block).last > number) return number + 1;
    const auto targets = ir::live_successors(function_, block);
    block = targets[std::min(side, targets.size() - 1)];
    for (std::size_t steps = 0; steps < analyses_.loops[loop_].blocks.size(); ++steps) {
      if (!analyses_.loops.contains(loop_, block)) return kLeaves;
      if (block == analyses_.loops[loop_].header) return static_cast<int>(actions.size());
      if (spans_.contains(block)) return spans_.at(block).first;
      block = ir::live_successors(function_, block)[0];
    }
    return kUnknown;  // An endless loop that does nothing.
  }

  /// For each way to an edge: twice the number of the last action on it, plus the side by which it left.
  ir::SmallVector<int> sources_of(Edge last) const {
    constexpr std::size_t kMostEdges = 16;
    ir::SmallVector<int> sources;
    ir::SmallVector<Edge> edges{last};
    for (std::size_t k = 0; k < edges.size(); ++k) {
      const auto [from, to] = edges[k];
      if (spans_.contains(from)) {
        const auto targets = ir::live_successors(function_, from);
        const auto side = std::ranges::find(targets, to) - targets.begin();
        if (side == std::ssize(targets)) return {};
        sources.push_back(2 * spans_.at(from).last + static_cast<int>(side));
      } else {
        if (from == analyses_.loops[loop_].header || edges.size() > kMostEdges) return {};
        for (BlockId before : function_[from].predecessors) edges.push_back({before, from});
      }
    }
    return sources;
  }

  std::vector<Action> actions;

 private:
  struct Span {
    int first;
    int last;
  };

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  LoopId loop_;
  std::unordered_map<ValueId, int> numbers_;
  std::unordered_map<BlockId, Span> spans_;
};

class RoundMatcher : public MoveMatcher {
 public:
  RoundMatcher(const analysis::Analyses& analyses, LoopId loop, int copies, const Flow& flow)
      : MoveMatcher(analyses, loop, copies), flow_(flow), size_(static_cast<int>(flow.actions.size()) / copies) {}

  std::optional<Rounds> run() {
    for (ValueId phi : phis_of(function_, analyses_.loops[loop_].header)) {
      if (!analyses_.evolution.induction(phi)) variables_.push_back({phi, ValueId::none});
    }
    for (int copy = 1; copy < copies_; ++copy) {
      for (int number = 0; number < size_; ++number) {
        if (!is_moved_action(number, copy)) return std::nullopt;
      }
    }
    // A variable that no action reads shows where the first round leaves it only by its next value.
    for (Rounds::Variable& variable : variables_) {
      if (variable.after_first == ValueId::none && !find_first_update(variable)) return std::nullopt;
    }
    const auto goes_on = [&](const Rounds::Variable& variable) {
      return analyses_.dominators.dominates(function_[variable.after_first].block, analyses_.loops[loop_].latch) &&
             is_moved(variable.after_first, function_[variable.phi].args[1], copies_ - 1);
    };
    if (!std::ranges::all_of(variables_, goes_on)) return std::nullopt;
    for (std::size_t number = 0; number < flow_.actions.size(); ++number) {
      if (flow_.actions[number].value == ValueId::none && !add_exit(number)) return std::nullopt;
    }
    return Rounds{loop_, copies_, flow_.actions, variables_, exits_};
  }

 private:
  bool is_moved_action(int number, int copy) {
    const int shift = copy * size_;
    for (const std::size_t side : {0, 1}) {
      const int next = flow_.after(number, side);
      if (next > size_ || flow_.after(number + shift, side) != (next == kLeaves ? kLeaves : next + shift)) return false;
    }
    const Action first = flow_.actions[number];
    const Action later = flow_.actions[number + shift];
    if (first.value == ValueId::none || later.value == ValueId::none) {
      return first.value == later.value && is_moved_branch(function_[first.block], function_[later.block], copy);
    }
    if (!is_same_operation(first.value, later.value, copy)) return false;
    if (function_[first.value].op != Op::Phi) return true;
    const auto is_carried = [&](Action phi) { return analyses_.evolution.carrier(phi.value) != LoopId::none; };
    if (is_carried(first) || is_carried(later)) return is_carried(first) && is_carried(later);
    const auto comes_alike = [&](BlockId from_first, BlockId from_later) {
      ir::SmallVector<int> sources = flow_.sources_of({from_first, first.block});
      for (int& source : sources) source += 2 * shift;
      return !sources.empty() && flow_.sources_of({from_later, later.block}) == sources;
    };
    return std::ranges::equal(function_[first.block].predecessors, function_[later.block].predecessors, comes_alike);
  }

  bool is_moved_branch(const ir::Block& first, const ir::Block& later, int copy) {
    for (const int side : {0, 1}) {
      if (analyses_.loops.contains(loop_, first.targets[side])) continue;
      const bool is_check = fails_at_once(function_, first.targets[side]);
      if (is_check != fails_at_once(function_, later.targets[side])) return false;
      if (!is_check) continue;
      const ValueId failure = function_[first.targets[side]].last;
      // The rolled loop reports which site failed as its last value.
      const bool is_plain = function_[first.targets[side]].first == failure &&
                            function_[failure].arg_count <= ir::frame::kSiteAmongValues;
      if (!is_plain || !is_same_operation(failure, function_[later.targets[side]].last, copy)) return false;
    }
    return is_moved(first.condition, later.condition, copy);
  }

  /// Says whether the branch is no exit, or one that a rolled loop could take.
  bool add_exit(std::size_t number) {
    const BlockId from = flow_.actions[number].block;
    const BlockId first = flow_.actions[number % size_].block;
    for (BlockId target : function_[from].targets) {
      if (analyses_.loops.contains(loop_, target) || fails_at_once(function_, target)) continue;
      const auto& predecessors = function_[target].predecessors;
      const auto side = std::ranges::find(predecessors, from) - predecessors.begin();
      Rounds::Exit& exit = exits_.emplace_back(Rounds::Exit{number, target});
      for (ValueId phi : phis_of(function_, target)) {
        exit.inputs.push_back(origin_of(function_.args(phi)[side], static_cast<int>(number) / size_, first));
        if (exit.inputs.back() == ValueId::none) return false;
      }
    }
    return true;
  }

  /// What stands for a value of a later round at the end of `block`, which is in the first; or none.
  ValueId origin_of(ValueId value, int copy, BlockId block) {
    if (analyses_.evolution.is_invariant(value, loop_) || position_stride(analyses_, loop_, value)) return value;
    for (; analyses_.loops.contains(loop_, block); block = analyses_.dominators.parent(block)) {
      for (ValueId earlier : function_.insts_of(block)) {
        if (function_[earlier].type == function_[value].type && is_moved(earlier, value, copy)) return earlier;
      }
    }
    return ValueId::none;
  }

  bool is_moved_specially(ValueId a, ValueId b, int copy) override {
    if (function_[a].op == Op::Select) return is_same_operation(a, b, copy);
    const auto variable = std::ranges::find(variables_, a, &Rounds::Variable::phi);
    if (variable == variables_.end()) {
      const int number = flow_.number_of(a);
      return number >= 0 && number < size_ && flow_.number_of(b) == number + copy * size_;
    }
    if (copy == 0) return a == b;
    if (variable->after_first == ValueId::none && copy == 1) {
      // It must be a value of the first round. A wrong guess makes the match fail later.
      if (!is_moved(b, b, 0)) return false;
      variable->after_first = b;
    }
    return is_moved(variable->after_first, b, copy - 1);
  }

  bool find_first_update(Rounds::Variable& variable) {
    for (BlockId block : std::span(analyses_.loops[loop_].blocks).subspan(1)) {
      for (ValueId value : function_.insts_of(block)) {
        const bool reads_it = std::ranges::count(function_.args(value), variable.phi) != 0;
        if (!reads_it || function_[value].type != function_[variable.phi].type) continue;
        variable.after_first = value;
        return is_moved(value, value, 0);
      }
    }
    return false;
  }

  const Flow& flow_;
  int size_;  // Of a round.
  ir::SmallVector<Rounds::Variable> variables_;
  std::vector<Rounds::Exit> exits_;
};

/// Such a block is in its loop only by a branch that has been proved since, so what leads to it is an exit in disguise.
bool always_leaves(const analysis::Analyses& analyses, BlockId block) {
  const auto stays = [&](BlockId target) { return analyses.loops.contains(analyses.loops.innermost(block), target); };
  return analyses.dominators.reachable(block) &&
         std::ranges::none_of(ir::live_successors(analyses.function, block), stays);
}

}  // namespace

std::optional<Rounds> find_rounds(const analysis::Analyses& analyses, LoopId loop) {
  std::int64_t stride = analyses.evolution.guard(loop)->step;
  if (stride == 1) stride = common_stride(analyses, loop);
  if (stride < 2) return std::nullopt;
  for (ValueId value : analyses.function.insts_of(analyses.loops[loop].header)) {
    if (analyses.function[value].op != Op::Phi && !ir::has(analyses.function[value].op, ir::kPure)) return std::nullopt;
  }
  for (BlockId block : analyses.loops[loop].blocks) {
    if (always_leaves(analyses, block)) return std::nullopt;
  }
  const Flow flow(analyses, loop);
  for (std::int64_t copies = std::min(stride, kMostUnrolledRounds); copies > 1 && !flow.actions.empty(); --copies) {
    if (stride % copies != 0 || std::ssize(flow.actions) % copies != 0) continue;
    if (auto rounds = RoundMatcher(analyses, loop, static_cast<int>(copies), flow).run()) return rounds;
  }
  return std::nullopt;
}

}  // namespace lanewise::opt
