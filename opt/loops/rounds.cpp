#include "opt/loops/rounds.h"

#include <unordered_map>

#include "opt/loops/moves.h"

namespace lanewise::opt {
namespace {

using ir::Op;

constexpr std::int64_t kMostCopies = 16;
/// Past the last action comes the end of the iteration, which has the next number. These have none.
constexpr int kFails = -1000000;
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
    for (block = targets[std::min(side, targets.size() - 1)];; block = ir::live_successors(function_, block)[0]) {
      if (!analyses_.loops.contains(loop_, block)) return kFails;
      if (block == analyses_.loops[loop_].header) return static_cast<int>(actions.size());
      if (spans_.contains(block)) return spans_.at(block).first;
    }
  }

  /// Twice the number of the last action on the way along an edge, plus the side by which it left.
  int source_of(Edge edge) const {
    for (; !spans_.contains(edge.from); edge = {function_[edge.from].predecessors[0], edge.from}) {
      if (function_[edge.from].predecessors.size() != 1) return kUnknown;
    }
    const auto targets = ir::live_successors(function_, edge.from);
    const auto side = std::ranges::find(targets, edge.to) - targets.begin();
    return side < std::ssize(targets) ? 2 * spans_.at(edge.from).last + static_cast<int>(side) : kUnknown;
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
      return analyses_.always_runs(function_[variable.after_first].block, loop_) &&
             is_moved(variable.after_first, function_[variable.phi].args[1], copies_ - 1);
    };
    if (!std::ranges::all_of(variables_, goes_on)) return std::nullopt;
    return Rounds{loop_, copies_, flow_.actions, variables_};
  }

 private:
  bool is_moved_action(int number, int copy) {
    const int shift = copy * size_;
    for (const std::size_t side : {0, 1}) {
      const int next = flow_.after(number, side);
      if (next > size_ || flow_.after(number + shift, side) != (next == kFails ? kFails : next + shift)) return false;
    }
    const Action first = flow_.actions[number];
    const Action later = flow_.actions[number + shift];
    if (first.value == ValueId::none || later.value == ValueId::none) {
      return first.value == later.value && is_moved_branch(function_[first.block], function_[later.block], copy);
    }
    if (!is_same_operation(first.value, later.value, copy)) return false;
    if (function_[first.value].op != Op::Phi) return true;
    const auto comes_alike = [&](BlockId from_first, BlockId from_later) {
      const int source = flow_.source_of({from_first, first.block});
      return source != kUnknown && flow_.source_of({from_later, later.block}) == source + 2 * shift;
    };
    return std::ranges::equal(function_[first.block].predecessors, function_[later.block].predecessors, comes_alike);
  }

  bool is_moved_branch(const ir::Block& first, const ir::Block& later, int copy) {
    for (const int side : {0, 1}) {
      if (analyses_.loops.contains(loop_, first.targets[side])) continue;
      const ValueId failure = function_[first.targets[side]].last;
      const bool is_plain = function_[first.targets[side]].first == failure;
      if (!is_plain || !is_same_operation(failure, function_[later.targets[side]].last, copy)) return false;
    }
    return is_moved(first.condition, later.condition, copy);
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
        const auto operands = function_.args(value);
        if (std::ranges::count(operands, variable.phi) == 0) continue;
        variable.after_first = value;
        return is_moved(value, value, 0);
      }
    }
    return false;
  }

  const Flow& flow_;
  int size_;  // Of a round.
  ir::SmallVector<Rounds::Variable> variables_;
};

}  // namespace

std::optional<Rounds> find_rounds(const analysis::Analyses& analyses, LoopId loop) {
  std::int64_t stride = analyses.evolution.guard(loop)->step;
  if (stride == 1) stride = common_stride(analyses, loop);
  if (stride < 2 || !sole_exit(analyses, loop)) return std::nullopt;
  for (ValueId value : analyses.function.insts_of(analyses.loops[loop].header)) {
    if (analyses.function[value].op != Op::Phi && !ir::has(analyses.function[value].op, ir::kPure)) return std::nullopt;
  }
  const Flow flow(analyses, loop);
  for (std::int64_t copies = std::min(stride, kMostCopies); copies > 1 && !flow.actions.empty(); --copies) {
    if (stride % copies != 0 || std::ssize(flow.actions) % copies != 0) continue;
    if (auto rounds = RoundMatcher(analyses, loop, static_cast<int>(copies), flow).run()) return rounds;
  }
  return std::nullopt;
}

}  // namespace lanewise::opt
