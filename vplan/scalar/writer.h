#pragma once

#include "opt/copier.h"
#include "vplan/scalar/hammocks.h"
#include "vplan/scalar/unrolling.h"

namespace lanewise::vplan {

/// Copies scalar code, flattening hammocks and unrolling loops. It decides nothing: its subclass says which.
class ScalarWriter : public opt::Copier {
 protected:
  using Copier::Copier;

  /// The hammock to flatten at the end of `head`, or null.
  virtual const Hammock* hammock_at(ir::BlockId head) const = 0;

  /// Runs as many iterations as it can, and gives the values of the phis for the rest.
  ir::Values write_unrolled(analysis::LoopId loop, const Unrolling& unrolling, const ir::Values& initial);

  /// For `translate`: whether the code around has made sure that a condition holds.
  bool is_settled(ir::ValueId condition) const;
  /// For `translate`: `with_mapped_args`, and in a flattened arm, an access gets the arm's condition as its mask.
  ir::Inst with_mask(ir::ValueId value);

 private:
  void copy_branch(ir::BlockId block) override;
  void flatten(const Hammock& hammock);
  ir::ValueId edge_condition(ir::BlockId from, ir::BlockId to);
  ir::Values select_inputs(const Hammock& hammock, ir::BlockId block, ir::BlockId from);
  ir::ValueId input_by_way_of(const Hammock& hammock, ir::ValueId phi, ir::BlockId from);
  void check_if_reached(ir::BlockId block, ir::BlockId failure);

  ir::ValueId value_at_start(analysis::LoopId loop, ir::ValueId value, const ir::Values& initial);
  ir::ValueId safe_trips(analysis::LoopId loop, const Unrolling& unrolling, const ir::Values& initial);
  ir::ValueId whole_steps(ir::ValueId distance, std::int64_t step);

  ir::ValueId arm_runs_ = ir::ValueId::none;  // While a flattened arm is written.
  const Unrolling* unrolling_ = nullptr;      // While an unrolled loop is.
};

}  // namespace lanewise::vplan
