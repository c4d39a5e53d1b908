#pragma once

#include "ir/sparse_table.h"
#include "vplan/source_loop.h"

namespace lanewise::vplan {

/// Says which conditional blocks are worth a branch that skips them, with all that they dominate, when no lane enters.
///
/// What a guard saves is the work behind it, where each further condition on the way counts it less. So a long chain of
/// cheap tests gets no guard, however long it is, and a costly arm gets one of its own.
class Guards {
 public:
  explicit Guards(const SourceLoop& source);

  struct Situation {
    bool is_uniform;       // All lanes or none enter, so the test is one scalar branch.
    bool is_rare;          // The block is cold, and its dominator is not.
    bool has_exits_ahead;  // Then a failing check must leave the loop instead, which a guard cannot hold.
  };
  /// How many of the loop's blocks, from `first` on, to guard; 0 for none.
  std::size_t blocks_to_guard(ir::BlockId first, const Situation& situation) const;

 private:
  /// Of a block and all that it dominates within the loop.
  struct Subtree {
    float weight = 0;
    std::size_t blocks = 0;
    std::size_t end = 0;  // The place after its last block, among the loop's.
    std::size_t start = 0;
    int shallowest_target = 0;  // The least depth of a loop that one of its edges leads into, failures aside.
    bool has_checks = false;
  };

  const SourceLoop& source_;
  ir::SparseTable<ir::BlockId, Subtree> subtrees_;
};

}  // namespace lanewise::vplan
