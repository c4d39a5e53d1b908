#include "runtime/call/workspace.h"

#include <cstdlib>
#include <utility>

#include "opt/nests/workspace.h"
#include "runtime/call/huge_pages.h"

namespace lanewise::runtime {
namespace {

// These have no destructors, since a kernel may be called from one that runs later, or from an exit handler.
thread_local void* spare_memory = nullptr;
thread_local bool is_thread_ending = false;

struct SpareOwner {
  ~SpareOwner() {
    is_thread_ending = true;
    std::free(std::exchange(spare_memory, nullptr));
  }
};

}  // namespace

void* Workspace::memory() {
  constexpr auto kBytes = static_cast<std::size_t>(opt::nests::Workspace::kBytes);
  if (is_lent_) return memory_;
  if (memory_ == nullptr) memory_ = std::exchange(spare_memory, nullptr);
  if (memory_ == nullptr) {
    memory_ = std::aligned_alloc(kHugePageBytes, kBytes);
    if (memory_ != nullptr) prefer_huge_pages(memory_, kBytes);
  }
  return memory_;
}

void Workspace::keep() {
  if (is_thread_ending) {
    std::free(memory_);
    return;
  }
  thread_local const SpareOwner owner;
  std::free(std::exchange(spare_memory, memory_));
}

}  // namespace lanewise::runtime
