#include "opt/nests/running_totals.h"

#include "analysis/recurrences.h"

namespace lanewise::opt {
namespace {

using analysis::LoopId;
using ir::Op;
using ir::ValueId;

bool is_free_sum(const std::optional<analysis::Reduction>& reduction) {
  return reduction && (reduction->op == Op::Add || reduction->op == Op::FAdd) && !reduction->needs_fast;
}

/// Follows the inner loop's totals through the rest of an outer iteration.
class LinearityTest {
 public:
  LinearityTest(const analysis::Analyses& analyses, LoopId outer)
      : analyses_(analyses), function_(analyses.function), outer_(outer), inner_(analyses.loops[outer].children[0]) {}

  bool run() {
    if (!classify_phis()) return false;
    for (ir::BlockId block : analyses_.loops[outer_].blocks) {
      const bool is_own = analyses_.loops.innermost(block) == outer_;
      if (is_own && !analyses_.always_runs(block, outer_)) return false;
      for (ValueId value : function_.insts_of(block)) {
        if (ir::has(function_[value].op, ir::kEffect)) return false;
        if (is_own && block != analyses_.loops[outer_].header && !follow(value)) return false;
      }
      if (is_own && !is_check_on_others(function_[block])) return false;
    }
    return std::ranges::all_of(outer_totals_, [&](ValueId phi) { return totals_.contains(function_[phi].args[1]); });
  }

 private:
  bool classify_phis() {
    const analysis::Recurrences of_outer(analyses_, outer_);
    for (ValueId phi : phis_of(function_, analyses_.loops[outer_].header)) {
      if (phi == analyses_.evolution.guard(outer_)->counter) continue;
      if (!is_free_sum(of_outer.reduction(phi))) return false;
      outer_totals_.push_back(phi);
    }
    totals_ = outer_totals_;
    const analysis::Recurrences of_inner(analyses_, inner_);
    for (ValueId phi : phis_of(function_, analyses_.loops[inner_].header)) {
      if (phi == analyses_.evolution.guard(inner_)->counter) continue;
      const ValueId start = function_[phi].args[0];
      if (!is_free_sum(of_inner.reduction(phi)) || (function_.constant(start) != 0 && !outer_totals_.contains(start)))
        return false;
      (outer_totals_.contains(start) ? totals_ : parts_).push_back(phi);
    }
    return !outer_totals_.empty();
  }

  /// The inner counter's last value counts too, since a single iteration leaves another.
  bool is_followed(ValueId value) const {
    return parts_.contains(value) || totals_.contains(value) || analyses_.evolution.carrier(value) == inner_;
  }

  /// A part may be scaled, or added to another or to a total. Nothing else may be added to a total.
  bool follow(ValueId value) {
    const ir::Inst& inst = function_[value];
    const std::span<const ValueId> args = function_.args(inst);
    if (std::ranges::none_of(args, [&](ValueId arg) { return is_followed(arg); })) return true;
    if (args.size() != 2 || (inst.type.is_float() && (inst.flags & ir::kFast) == 0)) return false;
    const bool left = parts_.contains(args[0]);
    const bool right = parts_.contains(args[1]);
    const bool adds = inst.op == Op::Add || inst.op == Op::Sub || inst.op == Op::FAdd || inst.op == Op::FSub;
    const bool scales =
        (inst.op == Op::Mul || inst.op == Op::FMul) && left != right && !is_followed(args[left ? 1 : 0]);
    if (scales || (adds && left && right)) {
      parts_.push_back(value);
    } else if (adds && left != right && totals_.contains(args[left ? 1 : 0])) {
      totals_.push_back(value);
    } else {
      return false;
    }
    return true;
  }

  bool is_check_on_others(const ir::Block& block) const {
    for (ir::BlockId target : block.successors()) {
      if (!fails_at_once(function_, target)) continue;
      for (ValueId value : function_.insts_of(target)) {
        if (std::ranges::any_of(function_.args(value), [&](ValueId arg) { return is_followed(arg); })) return false;
      }
    }
    return block.terminator != ir::Terminator::Branch || !is_followed(block.condition);
  }

  const analysis::Analyses& analyses_;
  const ir::Function& function_;
  LoopId outer_;
  LoopId inner_;
  ir::Values outer_totals_;  // The phis.
  ir::Values totals_;        // Those with parts added.
  ir::Values parts_;         // Linear in the inner loop's terms.
};

}  // namespace

bool only_adds_inner_terms(const analysis::Analyses& analyses, LoopId outer) {
  return LinearityTest(analyses, outer).run();
}

}  // namespace lanewise::opt
