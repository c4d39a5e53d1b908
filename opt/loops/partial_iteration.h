#pragma once

#include <unordered_map>
#include <unordered_set>

#include "analysis/analyses.h"

namespace lanewise::opt {

/// Follows one iteration of a loop in which the outcomes of some tests are assumed, to see what else they decide.
///
///   assume that `i == 0` is false:    i == 0 && x[i] > 0    is false, and the block that it guards does not run
///                                     i == 0 ? a : b        is b
class PartialIteration {
 public:
  PartialIteration(const analysis::Analyses& analyses, analysis::LoopId loop) : analyses_(analyses), loop_(loop) {}

  void assume(ir::ValueId condition, bool outcome) { outcomes_[condition] = outcome; }

  /// Calls `visit` with each value that may be computed, in order. It may make an assumption about that value.
  template <class Visit>
  void walk(Visit visit) {
    running_.insert(analyses_.loops[loop_].header);
    for (ir::BlockId block : analyses_.loops[loop_].blocks) {
      if (!running_.contains(block)) continue;
      for (ir::ValueId value : analyses_.function.insts_of(block)) {
        visit(value);
        deduce(value);
      }
      for (ir::BlockId target : analyses_.function[block].successors()) {
        if (may_take(block, target)) running_.insert(target);
      }
    }
  }

  std::optional<bool> outcome(ir::ValueId condition) const;
  /// The one input that a select or a phi can have, or none.
  ir::ValueId chosen(ir::ValueId value) const;
  bool may_take(ir::BlockId from, ir::BlockId to) const;

 private:
  /// Of a select, or of a phi that is not a loop's.
  ir::Values possible_inputs(ir::ValueId value) const;
  void deduce(ir::ValueId value);

  const analysis::Analyses& analyses_;
  analysis::LoopId loop_;
  std::unordered_map<ir::ValueId, bool> outcomes_;
  std::unordered_set<ir::BlockId> running_;
};

}  // namespace lanewise::opt
