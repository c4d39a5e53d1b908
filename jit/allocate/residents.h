#pragma once

#include <vector>

#include "jit/allocate/tracker.h"

namespace lanewise::jit {

/// Chooses the values from outside a loop that stay in registers throughout it. Each use counts eight times as much
/// for each further level of nesting, and half as much if it could read memory. The heaviest values get the registers
/// that the loop's own values leave over at their peak.
class Residents {
 public:
  Residents(const Function& function, const Liveness& liveness, const Tracker& tracker)
      : function_(function), liveness_(liveness), tracker_(tracker) {}

  /// With the tracker at the end of the preheader: chooses, and puts in `file` those that can stay where they are.
  /// Gives the registers that the loop destroys.
  RegisterSet keep(const Loop& loop, RegisterFile& file);
  /// Puts the other chosen values in the registers that the loop's phis have left free.
  void add_arrivals(RegisterSet clobbered, RegisterFile& file) const;

 private:
  RegisterSet weigh_invariants(const Loop& loop);
  void choose_in_bank(const Loop& loop, Bank bank, RegisterSet clobbered, RegisterFile& file);

  const Function& function_;
  const Liveness& liveness_;
  const Tracker& tracker_;
  ir::Table<Value, float> weights_;  // All zero between loops.
  std::vector<Value> invariants_;    // The heaviest first.
  std::vector<Value> arrivals_;      // Those of them that are to be loaded before the loop.
};

}  // namespace lanewise::jit
