#include "opt/loops/close_counters.h"

#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using ir::Op;
using ir::Values;

constexpr int kMostClosingRounds = 3;

struct Closing {
  LoopId loop;
  bool is_idle;
};

class Closer : public RewriterOf<Closing> {
 public:
  using RewriterOf::RewriterOf;

 private:
  void rewrite(const Closing& closing, Values initial) override {
    const LoopId loop = closing.loop;
    const analysis::Guard guard = *analyses_.evolution.guard(loop);
    const ValueId trips = emit_trips(loop);
    Values last = initial;
    if (!closing.is_idle) {
      last = count_up(loop, initial, mapped(guard.bound),
                      [&](const Values& values) { return copy_iteration(loop, values, Test::Stay); });
    }
    leave(loop, with_inductions_after(loop, initial, trips, last));
  }
};

/// Whether the loop has no effects, and carries nothing but inductions.
bool is_idle(const analysis::Analyses& analyses, LoopId id) {
  const ir::Function& function = analyses.function;
  const analysis::Loop& loop = analyses.loops[id];
  if (!loop.children.empty()) return false;
  for (BlockId block : loop.blocks) {
    if (!analyses.dominators.reachable(block)) continue;
    for (ValueId value : function.insts_of(block)) {
      const ir::Inst& inst = function[value];
      if (ir::has(inst.op, ir::kEffect)) return false;
      const bool is_carried = inst.op == Op::Phi && block == loop.header && inst.args[1] != value;
      if (is_carried && !analyses.evolution.induction(value)) return false;
    }
    const auto stays = [&](BlockId target) { return analyses.loops.contains(id, target); };
    if (block != loop.header && !std::ranges::all_of(ir::live_successors(function, block), stays)) return false;
  }
  return true;
}

/// Whether an induction other than its counter goes on, in the next iteration of the loop around, from where it ended.
bool passes_cursor_on(const analysis::Analyses& analyses, LoopId id) {
  const analysis::Loop& loop = analyses.loops[id];
  if (loop.parent == LoopId::none) return false;
  for (ValueId outer : phis_of(analyses.function, analyses.loops[loop.parent].header)) {
    if (!analyses.function[outer].type.is_integer()) continue;
    for (const analysis::Term& term : analyses.evolution.polynomial(analyses.function[outer].args[1]).terms) {
      // A loop with checks hands on its values through phis at its exit.
      const ir::Inst& atom = analyses.function[term.factors[0]];
      const ValueId cursor = atom.op == Op::Phi && atom.arg_count == 1 ? atom.args[0] : term.factors[0];
      if (analyses.evolution.carrier(cursor) != id || !analyses.evolution.induction(cursor)) continue;
      if (cursor != analyses.evolution.guard(id)->counter) return true;
    }
  }
  return false;
}

std::vector<Closing> find_closings(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  std::vector<Closing> closings;
  // Inner loops come first.
  for (std::size_t k = analyses.loops.all().size(); k-- > 0;) {
    const auto loop = static_cast<LoopId>(k);
    const std::optional<analysis::TripCount>& trips = analyses.trip_counts[loop];
    if (!trips || !trips->exact || !analyses.dominators.reachable(analyses.loops[loop].header)) continue;
    if (!closings.empty() && analyses.loops.contains(loop, analyses.loops[closings.back().loop].header)) continue;
    const bool does_nothing = is_idle(analyses, loop);
    const bool is_wide = analyses.function[analyses.evolution.guard(loop)->counter].type == ir::kI64;
    if (does_nothing ? is_wide : passes_cursor_on(analyses, loop) && upward_guard(analyses, loop)) {
      closings.push_back({loop, does_nothing});
    }
  }
  return closings;
}

}  // namespace

void close_counters(Kernel& kernel) {
  for (int round = 0; round < kMostClosingRounds; ++round) {
    if (!rewrite_loops<Closer>(kernel, find_closings)) return;
  }
}

}  // namespace lanewise::opt
