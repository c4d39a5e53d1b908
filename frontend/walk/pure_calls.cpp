#include "frontend/walk/pure_calls.h"

namespace lanewise::frontend {

const Values* PureCalls::find(const Emitter& emit, const dsl::Function& callee, const Values& args) const {
  if (!emit.reachable()) return nullptr;
  for (const Call& call : calls_) {
    if (call.callee == &callee && call.args == args && emit.dominates(call.block, emit.current())) return &call.results;
  }
  return nullptr;
}

void PureCalls::add(const Emitter& emit, const dsl::Function& callee, const Values& args, const Values& results) {
  constexpr std::size_t kMostRemembered = 256;
  if (calls_.size() == kMostRemembered) calls_.clear();
  calls_.push_back({&callee, args, results, emit.current()});
}

}  // namespace lanewise::frontend
