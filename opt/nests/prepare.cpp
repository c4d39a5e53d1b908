#include "opt/nests/prepare.h"

#include "opt/loops/rewriter.h"

namespace lanewise::opt::nests {
namespace {

using ir::Op;

/// Whether the loop holds others, and its counter is sure to stop at its bound unless it starts past that.
bool ends_at_bound(const analysis::Analyses& analyses, LoopId loop) {
  const analysis::Loop& own = analyses.loops[loop];
  if (own.children.empty() || analyses.function[own.header].cold) return false;
  const std::optional<analysis::Guard> guard = upward_guard(analyses, loop);
  return guard && guard->step == 1 && sole_exit(analyses, loop);
}

class Cleaner : public Copier {
 public:
  Cleaner(Kernel& kernel, ir::Builder& builder) : Copier(kernel.analyses(), builder) {}

 private:
  void copy_loop(LoopId loop, ir::Values initial) override {
    if (!ends_at_bound(analyses_, loop)) {
      Copier::copy_loop(loop, initial);
      return;
    }
    const analysis::Guard guard = *analyses_.evolution.guard(loop);
    const bool starts_in_time = analyses_.ranges[guard.start].high <= analyses_.ranges[guard.bound].low;
    ends_.push_back({guard.counter, starts_in_time
                                        ? mapped(guard.bound)
                                        : builder_.binary(Op::SMax, mapped(guard.start), mapped(guard.bound))});
    Copier::copy_loop(loop, initial);
    set_copy(guard.counter, ends_.back().value);
    ends_.pop_back();
  }

  /// The exit's phis are given their inputs while the loop is being copied.
  ValueId phi_input(ValueId phi, ValueId input, std::size_t /*side*/) override {
    const bool leaves = !ends_.empty() && input == ends_.back().counter &&
                        source_[phi].block == sole_exit(analyses_, analyses_.evolution.carrier(input));
    return leaves ? ends_.back().value : mapped(input);
  }

  struct End {
    ValueId counter;
    ValueId value;
  };
  ir::SmallVector<End> ends_;
};

bool needs_cleaning(const analysis::Analyses& analyses) {
  const ir::Function& function = analyses.function;
  for (BlockId id : function.order) {
    if (function[id].successors().size() != ir::live_successors(function, id).size()) return true;
    const BlockId place = fails_at_once(function, id) ? function[id].predecessors[0] : id;
    for (ValueId value : function.insts_of(id)) {
      for (ValueId arg : function.args(value)) {
        const LoopId loop = analyses.evolution.carrier(arg);
        if (loop == LoopId::none || analyses.loops.contains(loop, place) || !ends_at_bound(analyses, loop)) continue;
        if (analyses.evolution.guard(loop)->counter == arg) return true;
      }
    }
  }
  return false;
}

}  // namespace

std::vector<analysis::Nest> nests_of(Kernel& kernel, analysis::Neighbours neighbours) {
  constexpr int kMostRounds = 3;
  if (!analysis::may_hold_nests(kernel.analyses(), neighbours)) return {};
  for (int round = 0; needs_cleaning(kernel.analyses()); ++round) {
    if (round == kMostRounds) return {};
    kernel.replace(copy_with<Cleaner>(kernel));
  }
  return analysis::find_nests(kernel.analyses(), neighbours);
}

}  // namespace lanewise::opt::nests
