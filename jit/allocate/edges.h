#pragma once

#include <span>
#include <vector>

#include "jit/allocate/parallel_copy.h"
#include "jit/allocate/residents.h"
#include "jit/allocate/tracker.h"

namespace lanewise::jit {

/// Allocation between blocks: what the registers hold where paths meet, and the moves that make it so.
///
///     hot: x in r1    cold: x in r2        A join takes the registers of its hottest predecessor, and the others
///         |             | r1 = r2          end with moves. A loop's header takes its residents and its phis, and
///         +-> x in r1 <-+                  both the preheader and the latch end with moves.
class Edges {
 public:
  Edges(Function& function, const Liveness& liveness, Tracker& tracker, ParallelCopy& copies)
      : function_(function),
        liveness_(liveness),
        tracker_(tracker),
        copies_(copies),
        residents_(function, liveness, tracker),
        exits_(function.blocks.size()) {}

  /// Of the tracker's current block.
  void enter_block();
  void leave_block();

 private:
  void enter_join();
  void enter_loop();
  void switch_to_end_of(std::uint32_t block);
  void place_phis(std::uint32_t block, RegisterSet avoided, RegisterFile& file, std::span<Register> places);
  void connect(std::uint32_t target, const RegisterFile& file, std::span<const Register> phi_places);
  void start(std::uint32_t block, const RegisterFile& file, std::span<const Register> phi_places);

  Function& function_;
  const Liveness& liveness_;
  Tracker& tracker_;
  ParallelCopy& copies_;
  Residents residents_;
  std::vector<RegisterFile> exits_;  // By block.
};

}  // namespace lanewise::jit
