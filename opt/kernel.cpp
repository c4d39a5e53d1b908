#include "opt/kernel.h"

#include "ir/verifier.h"

namespace lanewise::opt {

using analysis::LoopId;

Kernel::Kernel(ir::Function function) : function_(std::move(function)) {
  history.unrolled.resize(function_.info->loops.size(), -1);
  history.reshaped.resize(function_.info->loops.size());
}

const analysis::Analyses& Kernel::analyses() { return analyses_ ? *analyses_ : analyses_.emplace(function_); }

const analysis::Prover& Kernel::prover() { return prover_ ? *prover_ : prover_.emplace(analyses()); }

const analysis::PostDominators& Kernel::post_dominators() {
  return post_dominators_ ? *post_dominators_ : post_dominators_.emplace(function_);
}

const analysis::ControlDependence& Kernel::control_dependence() {
  return control_dependence_ ? *control_dependence_ : control_dependence_.emplace(function_, post_dominators());
}

const LoopAccesses& Kernel::accesses() { return accesses_ ? *accesses_ : accesses_.emplace(analyses()); }

void Kernel::replace(ir::Function function) {
  changed_values();
  edit() = std::move(function);
  ir::remove_dead_code(function_);
}

// The dominators stay: with an edge fewer, all that they say is still true.
void Kernel::changed_exits(ir::BlockId block) {
  control_dependence_.reset();
  post_dominators_.reset();
  if (!analyses_) return;
  const analysis::Loops& loops = analyses_->loops;
  for (LoopId loop = loops.innermost(block); loop != LoopId::none; loop = loops[loop].parent) {
    analyses_->trip_counts.invalidate(loop);
  }
}

void Kernel::changed_values() {
  accesses_.reset();
  control_dependence_.reset();
  post_dominators_.reset();
  prover_.reset();
  analyses_.reset();
}

void Kernel::verify() const {
  if (!is_verified_) ir::verify(function_, ir::Form::Ssa);
  is_verified_ = true;
  if (analyses_) analyses_->trip_counts.verify();
}

}  // namespace lanewise::opt
