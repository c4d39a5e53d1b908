#pragma once

#include <optional>

#include "analysis/graph/regions.h"
#include "analysis/prover.h"
#include "opt/accesses.h"
#include "opt/history.h"

namespace lanewise::opt {

/// A kernel's scalar SSA on its way through the passes, with what is known of it.
///
/// Each analysis is computed on first use, and kept from pass to pass until one says that it no longer holds. A pass
/// changes the function in one of two ways:
///
///   it builds a new one     `replace`                        all analyses are dropped
///   it edits in place       `edit`, then `changed_exits`     only those loops' trip counts are dropped
///                           `edit`, then `changed_values`    all analyses are dropped
class Kernel {
 public:
  explicit Kernel(ir::Function function);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  const ir::Function& function() const { return function_; }
  const analysis::Analyses& analyses();
  const analysis::Prover& prover();
  const analysis::PostDominators& post_dominators();
  const analysis::ControlDependence& control_dependence();
  const LoopAccesses& accesses();

  /// Takes `function` in place of the old one, without its dead code.
  void replace(ir::Function function);

  /// For changes that keep every block and edge.
  ir::Function& edit() {
    is_verified_ = false;
    return function_;
  }
  /// A branch in `block` now has a constant condition, so the loops around it may have lost an exit.
  void changed_exits(ir::BlockId block);
  /// Instructions were added, removed or given other operands.
  void changed_values();

  /// Checks the SSA, and the trip counts that are cached against fresh ones. It adds nothing to any cache, so that the
  /// passes behave the same without it. Throws `ir::VerifyError`.
  void verify() const;

  History history;

 private:
  ir::Function function_;
  mutable bool is_verified_ = false;  // Most passes change nothing.
  std::optional<analysis::Analyses> analyses_;
  std::optional<analysis::Prover> prover_;
  std::optional<analysis::PostDominators> post_dominators_;
  std::optional<analysis::ControlDependence> control_dependence_;
  std::optional<LoopAccesses> accesses_;
};

}  // namespace lanewise::opt
