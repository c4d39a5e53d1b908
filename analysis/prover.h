#pragma once

#include <vector>

#include "analysis/analyses.h"

namespace lanewise::analysis {

/// Proves inequalities between `I64` values from ranges, loop counters and the branches that lead to a block, by a
/// short search in the manner of Fourier-Motzkin elimination. "False" only means that it found no proof.
class Prover {
 public:
  explicit Prover(const Analyses& analyses);

  /// Whether the comparison `condition` has the given outcome whenever `block` runs.
  bool proves(ir::ValueId condition, bool outcome, ir::BlockId block) const;
  /// Whether 0 <= index < extent.
  bool in_bounds(ir::ValueId index, ir::ValueId extent, ir::BlockId block) const;
  /// Whether every link of a subscript chain is.
  bool in_bounds(ir::ValueId chain, ir::BlockId block) const;
  bool less(ir::ValueId a, ir::ValueId b, bool or_equal, ir::BlockId block) const;
  bool not_negative(ir::ValueId value, ir::BlockId block) const;

 private:
  /// `polynomial >= 0`, as exact integers. Those that hold in a block form a list.
  struct Fact {
    Polynomial polynomial;
    int previous;
  };

  void learn(ir::ValueId condition, bool outcome, int& list);
  void learn_counter(ir::BlockId header, int& list);
  Polynomial exact(ir::ValueId value) const;
  Polynomial gap(ir::ValueId a, ir::ValueId b, bool or_equal) const;
  bool at_least_zero(const Polynomial& goal, ir::BlockId block) const;
  bool search(const Polynomial& goal, int list, int depth, int& budget) const;

  const Analyses& analyses_;
  std::vector<Fact> facts_;
  ir::Table<ir::BlockId, int> lists_;
};

}  // namespace lanewise::analysis
