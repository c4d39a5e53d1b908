#pragma once

#include "ir/builder.h"
#include "vplan/plan.h"

namespace lanewise::vplan {

/// Marks regions in a plan while its code is built. A region is the blocks made between `open` and `close`, and its
/// exit is whichever block is current at the end, so splitting a block inside it cannot leave the exit stale.
class RegionBuilder {
 public:
  RegionBuilder(Plan& plan, ir::Builder& builder);

  /// Goes on in a new block, the region's entry.
  void open(RegionKind kind, std::string_view role, int lanes = 1, int unroll = 1);
  /// Ends the region with the current block, and goes on in a new one.
  void close();
  /// Ends the top region, and tells each block its own.
  void finish();

 private:
  void next_block();

  Plan& plan_;
  ir::Builder& builder_;
  RegionId current_ = RegionId::top;
  int unreachable_depth_ = 0;
};

/// Checks the plan's code, and that at every depth a region is entered only at its entry and left only from its exit,
/// with the parent links and the blocks' own regions agreeing. Throws `ir::VerifyError`.
void verify(const Plan& plan);

}  // namespace lanewise::vplan
