#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "jit/code.h"
#include "opt/threads/sharing.h"

namespace lanewise::runtime {

/// A loop that threads may share, compiled to run on a chunk of its iterations.
struct ChunkCode {
  jit::Code code;
  std::int64_t grain = 1;  // The iterations that its vector loop takes at once.
};

/// The loops of one variant that threads may share. Each is compiled by the first call that is large enough to need
/// it; like `Variants`, this takes no lock.
class SharedLoops {
 public:
  SharedLoops() = default;
  explicit SharedLoops(std::vector<opt::threads::SharedLoop> loops) : loops_(std::move(loops)), code_(loops_.size()) {}
  SharedLoops(SharedLoops&&) = default;
  SharedLoops& operator=(SharedLoops&&) = delete;
  ~SharedLoops() {
    for (const auto& code : code_) delete code.load();
  }

  std::size_t size() const { return loops_.size(); }
  const opt::threads::SharedLoop& operator[](std::size_t index) const { return loops_[index]; }

  template <class Compile>
  const ChunkCode& code(std::size_t index, Compile compile) const {
    const ChunkCode* existing = code_[index].load();
    if (existing != nullptr) return *existing;
    auto compiled = std::make_unique<const ChunkCode>(compile());
    return code_[index].compare_exchange_strong(existing, compiled.get()) ? *compiled.release() : *existing;
  }

 private:
  std::vector<opt::threads::SharedLoop> loops_;
  mutable std::vector<std::atomic<const ChunkCode*>> code_;
};

}  // namespace lanewise::runtime
