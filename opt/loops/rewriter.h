#pragma once

#include <unordered_map>
#include <vector>

#include "opt/copier.h"
#include "opt/loops/exit_phis.h"

/// What the passes share that give loops their canonical form: a counter that goes up by 1 to a fixed bound, exits in
/// place of flags, and a body without special cases for a few of the iterations.
namespace lanewise::opt {

/// Instructions that a pass which splits loops may add to a kernel, in one round.
inline constexpr int kMostGrowth = 6000;
/// Between bounds up to this size, a trip count and a few multiples of it cannot wrap.
inline constexpr std::int64_t kModerate = std::int64_t{1} << 56;

/// The instructions of a loop and of the loops in it.
int size_of(const analysis::Analyses& analyses, LoopId loop);
/// The test in the loop's header, if that lets an `I64` counter go up to a bound, which it does not include.
std::optional<analysis::Guard> upward_guard(const analysis::Analyses& analyses, LoopId loop);
/// The operands of a select, or of the one that a phi at the end of a plain `if` amounts to. Otherwise none.
ir::Values as_select(const analysis::Analyses& analyses, ValueId value);

/// A copier that puts new loops, made of its iterations, in the place of a loop.
class LoopRewriter : public Copier {
 public:
  LoopRewriter(Kernel& kernel, ir::Builder& builder) : Copier(kernel.analyses(), builder), history_(kernel.history) {}

 protected:
  /// Emits a loop over the phis of `loop` that runs while its counter is below `end`, and gives their last values.
  /// `body` takes their values in an iteration, and gives the next ones.
  template <class Body>
  ir::Values count_up(LoopId loop, const ir::Values& initial, ValueId end, Body body) {
    return repeat_while_below(loop, initial, counter_index(loop), end, body);
  }
  /// The same for the phi at `index`.
  template <class Body>
  ir::Values repeat_while_below(LoopId loop, const ir::Values& initial, std::size_t index, ValueId end, Body body) {
    if (!builder_.reachable()) return initial;
    const ir::Values phis = open_loop(loop, initial);
    const BlockId inside = builder_.new_block();
    const BlockId exit = builder_.new_block();
    builder_.branch(builder_.binary(ir::Op::SLt, phis[index], end), inside, exit);
    close_loop(phis, builder_.start(inside) ? body(phis) : ir::Values{});
    builder_.start(exit);
    return phis;
  }
  /// Copies the loop with a counter that goes up from 0, as fast as its own. Its ends must not have overflowed.
  void copy_counting_from_zero(LoopId loop, ir::Values initial);
  /// Runs the loop as it was written unless `condition` holds, and goes on only if it does.
  void copy_unless(ValueId condition, LoopId loop, const ir::Values& initial, bool is_rare);
  /// The same, unless the source's `values` all lie within `distance` of 0, as they nearly always will.
  void copy_unless_within(const ir::Values& values, std::int64_t distance, LoopId loop, const ir::Values& initial);
  /// Runs the header for the last time.
  void leave(LoopId loop, const ir::Values& values);

  /// Computes a polynomial of the source's values.
  ValueId emit(const analysis::Polynomial& polynomial, ir::Type type = ir::kI64);
  /// How often a loop with a guard runs.
  ValueId emit_trips(LoopId loop);
  /// The same for an `upward_guard` with moderate ends, as a quotient, from which the prover can tell where the counter
  /// stops. It may be negative in place of 0.
  ValueId emit_groups(LoopId loop);
  ValueId is_within(ValueId value, analysis::Interval interval);
  /// `values` of the loop's phis, but with each induction as it is so many iterations after it was `initial`.
  ir::Values with_inductions_after(LoopId loop, const ir::Values& initial, ValueId iterations, ir::Values values);
  /// Among the phis of its block.
  std::size_t phi_index(ValueId phi) const;
  std::size_t counter_index(LoopId loop) const { return phi_index(analyses_.evolution.guard(loop)->counter); }
  void note(LoopId loop, Rewrite rewrite);

  /// From now on, `copy` stands for an instruction of the source, which is then not copied.
  void replace(ValueId value, ValueId copy) { replacements_[value] = copy; }
  /// The same for the test in a loop's header.
  void replace_test(LoopId loop, ValueId stays);
  ValueId translate(ValueId value) override;

 private:
  std::unordered_map<ValueId, ValueId> replacements_;
  History& history_;
};

/// A rewriter with a `Change` for some of the loops. Its member `loop` says which.
template <class Change>
class RewriterOf : public LoopRewriter {
 public:
  RewriterOf(Kernel& kernel, ir::Builder& builder, const std::vector<Change>& changes)
      : LoopRewriter(kernel, builder), changes_(analyses_.loops.all().size(), nullptr) {
    for (const Change& change : changes) changes_[change.loop] = &change;
  }

 protected:
  /// Called in the loop's preheader, with the first values of its phis.
  virtual void rewrite(const Change& change, ir::Values initial) = 0;
  /// For the other loops.
  virtual void copy_unchanged(LoopId loop, ir::Values initial) { Copier::copy_loop(loop, initial); }

 private:
  void copy_loop(LoopId loop, ir::Values initial) final {
    if (changes_[loop] == nullptr) {
      copy_unchanged(loop, initial);
    } else {
      rewrite(*changes_[loop], initial);
    }
  }

  ir::Table<LoopId, const Change*> changes_;
};

/// Proves what it can of the branches, and removes the blocks that they cut off, which the planner must not meet.
void settle_branches(Kernel& kernel);

/// Has `Pass`, a `RewriterOf<Change>`, make the changes that `find(kernel)` gives, and proves what it can of the new
/// loops' branches. It may copy their loops several times, so none may lie in another. Says whether there were any.
template <class Pass, class Find>
bool rewrite_loops(Kernel& kernel, Find find) {
  auto changes = find(kernel);
  if (changes.empty()) return false;
  ir::SmallVector<LoopId> loops;
  for (const auto& change : changes) loops.push_back(change.loop);
  if (add_exit_phis(kernel, loops)) {
    // A change may depend on those phis, or name a value of an earlier loop, for which it must now name a phi.
    kernel.changed_values();
    changes = find(kernel);
    std::erase_if(changes, [&](const auto& change) { return !loops.contains(change.loop); });
  }
  kernel.replace(copy_with<Pass>(kernel, changes));
  settle_branches(kernel);
  return true;
}

}  // namespace lanewise::opt
