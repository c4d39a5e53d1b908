#pragma once

#include <vector>

#include "frontend/emit/emitter.h"

namespace lanewise::frontend {

/// Finished calls of functions that have no effect. Value numbering cannot merge two copies of code that branches, so
/// equal calls are merged before they are inlined.
class PureCalls {
 public:
  /// The results of an equal call that dominates the current block, or null.
  const Values* find(const Emitter& emit, const dsl::Function& callee, const Values& args) const;
  /// The call has just ended, in the current block.
  void add(const Emitter& emit, const dsl::Function& callee, const Values& args, const Values& results);

 private:
  struct Call {
    const dsl::Function* callee;
    Values args;
    Values results;
    ir::BlockId block;
  };

  std::vector<Call> calls_;
};

}  // namespace lanewise::frontend
