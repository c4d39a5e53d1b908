#include "opt/loops/hoist_bounds.h"

#include "opt/loops/rewriter.h"

namespace lanewise::opt {
namespace {

using ir::Op;

constexpr std::size_t kMostHoisted = 32;

struct Bound {
  LoopId loop;
  ir::SmallVector<BlockId> blocks;  // From the header to the test. All but the last end in an invariant check.
  ir::Values values;                // Those of theirs that never change.
};

class BoundFinder {
 public:
  BoundFinder(Kernel& kernel, LoopId loop) : kernel_(kernel), function_(kernel.function()), bound_{loop} {}

  std::optional<Bound> run() {
    BlockId block = kernel_.analyses().loops[bound_.loop].header;
    while (add_block(block)) {
      const ir::Block& last = function_[block];
      if (last.terminator != ir::Terminator::Branch) break;
      if (!fails_at_once(function_, last.targets[1]) && function_.constant(last.condition) != 1) {
        return reads_bound(last.condition) ? std::optional(bound_) : std::nullopt;
      }
      block = last.targets[0];
      const bool goes_on = function_[block].predecessors.size() == 1 && is_in_loop(block);
      if (!goes_on || !is_fixed(last.condition) || !reports_fixed_values(last)) break;
    }
    return std::nullopt;
  }

 private:
  bool is_in_loop(BlockId block) const { return kernel_.analyses().loops.contains(bound_.loop, block); }
  bool is_fixed(ValueId value) const { return !is_in_loop(function_[value].block) || bound_.values.contains(value); }
  bool has_fixed_operands(ValueId value) const {
    return std::ranges::all_of(function_.args(value), [&](ValueId operand) { return is_fixed(operand); });
  }

  /// Says whether the block only reads and computes.
  bool add_block(BlockId block) {
    bound_.blocks.push_back(block);
    for (ValueId value : function_.insts_of(block)) {
      const ir::Inst& inst = function_[value];
      if (ir::has(inst.op, ir::kEffect)) return false;
      if (!has_fixed_operands(value)) continue;
      const LoopAccesses& accesses = kernel_.accesses();
      const bool is_steady_load = inst.op == Op::Load && !accesses.writes(bound_.loop, accesses.storage_of(value));
      if (is_steady_load || ir::has(inst.op, ir::kPure)) bound_.values.push_back(value);
    }
    return bound_.values.size() + bound_.blocks.size() <= kMostHoisted;
  }

  bool reports_fixed_values(const ir::Block& check) const {
    if (function_.constant(check.condition)) return true;
    for (ValueId value : function_.insts_of(check.targets[1])) {
      if (!has_fixed_operands(value)) return false;
    }
    return true;
  }

  bool reads_bound(ValueId test) const {
    const auto is_hoisted = [&](ValueId operand) { return bound_.values.contains(operand); };
    return ir::is_comparison(function_[test].op) && std::ranges::any_of(function_.args(test), is_hoisted);
  }

  Kernel& kernel_;
  const ir::Function& function_;
  Bound bound_;
};

class BoundHoister : public RewriterOf<Bound> {
 public:
  using RewriterOf::RewriterOf;

 private:
  /// The checks in the loop are then known to hold, and fold.
  void rewrite(const Bound& bound, ir::Values initial) override {
    for (BlockId block : bound.blocks) {
      for (ValueId value : bound.values) {
        if (source_[value].block != block) continue;
        builder_.set_line(source_[value].line);
        builder_.set_fast((source_[value].flags & ir::kFast) != 0);
        set_copy(value, Copier::translate(value));
        replace(value, mapped(value));
      }
      if (block != bound.blocks.back()) copy_check(source_[block]);
    }
    if (builder_.reachable()) Copier::copy_loop(bound.loop, initial);
  }

  void copy_check(const ir::Block& check) {
    ir::Join passed(builder_);
    passed.arrive_if(mapped(check.condition), {}, /*rest_is_cold=*/true);
    if (builder_.reachable()) copy_instructions(check.targets[1], {});
    passed.start();
  }
};

std::vector<Bound> find_bounds(Kernel& kernel) {
  const analysis::Analyses& analyses = kernel.analyses();
  std::vector<Bound> bounds;
  for (LoopId loop : analyses.loops.all().ids()) {
    const BlockId header = analyses.loops[loop].header;
    if (analyses.evolution.guard(loop) || !analyses.dominators.reachable(header)) continue;
    if (!bounds.empty() && analyses.loops.contains(bounds.back().loop, header)) continue;
    if (std::optional<Bound> bound = BoundFinder(kernel, loop).run()) bounds.push_back(std::move(*bound));
  }
  return bounds;
}

}  // namespace

void hoist_bounds(Kernel& kernel) { rewrite_loops<BoundHoister>(kernel, find_bounds); }

}  // namespace lanewise::opt
