#include "opt/nests/unswitch_nests.h"

#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

constexpr int kLargestToUnswitch = 150;

struct Unswitching {
  LoopId loop;
  ValueId condition;
};

class Unswitcher : public RewriterOf<Unswitching> {
 public:
  using RewriterOf::RewriterOf;

 private:
  /// The builder folds the branch in both copies, since it knows how each was reached.
  void rewrite(const Unswitching& change, ir::Values initial) override {
    copy_unless(mapped(change.condition), change.loop, initial, /*is_rare=*/false);
    if (builder_.reachable()) Copier::copy_loop(change.loop, initial);
  }
};

/// That of a branch in the parent on the way to an inner loop, if the parent does not change it; or none.
ValueId invariant_guard_of(const analysis::Analyses& analyses, const analysis::Loop& inner) {
  const ir::Function& function = analyses.function;
  if (function[inner.header].cold || !analyses.dominators.reachable(inner.header)) return ValueId::none;
  for (BlockId block = inner.preheader; !analyses.always_runs(block, inner.parent);
       block = analyses.dominators.parent(block)) {
    const ir::Block& above = function[analyses.dominators.parent(block)];
    if (above.terminator != ir::Terminator::Branch || function.constant(above.condition)) continue;
    const bool is_check =
        std::ranges::any_of(above.targets, [&](BlockId target) { return fails_at_once(function, target); });
    if (!is_check && analyses.evolution.is_invariant(above.condition, inner.parent)) return above.condition;
  }
  return ValueId::none;
}

std::vector<Unswitching> find_unswitchings(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  const analysis::Loops& loops = analyses.loops;
  const auto is_small = [&](LoopId loop) {
    return loops[loop].blocks.size() <= kLargestToUnswitch && size_of(analyses, loop) <= kLargestToUnswitch;
  };
  std::vector<Unswitching> found;
  for (const analysis::Loop& inner : loops.all()) {
    if (inner.parent == LoopId::none || loops[inner.parent].blocks.size() > kLargestToUnswitch) continue;
    if (!analyses.dominators.reachable(loops[inner.parent].latch) ||
        std::ssize(found) * kLargestToUnswitch > kMostGrowth)
      continue;
    const ValueId condition = invariant_guard_of(analyses, inner);
    LoopId chosen = LoopId::none;
    for (LoopId loop = inner.parent; condition != ValueId::none && loop != LoopId::none; loop = loops[loop].parent) {
      if (!analyses.evolution.is_invariant(condition, loop) || !upward_guard(analyses, loop) || !is_small(loop)) break;
      chosen = loop;
    }
    const auto overlaps = [&](const Unswitching& other) {
      return loops.contains(other.loop, loops[chosen].header) || loops.contains(chosen, loops[other.loop].header);
    };
    if (chosen != LoopId::none && std::ranges::none_of(found, overlaps)) found.push_back({chosen, condition});
  }
  return found;
}

}  // namespace

void unswitch_nests(Kernel& kernel) { rewrite_loops<Unswitcher>(kernel, find_unswitchings); }

}  // namespace lanewise::opt
