#include "runtime/call/workspace.h"

#include <cstdlib>
#include <memory>

#include "opt/nests/workspace.h"
#include "runtime/call/huge_pages.h"

namespace lanewise::runtime {
namespace {

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

thread_local std::unique_ptr<void, Free> spare;

}  // namespace

void* Workspace::memory() {
  constexpr auto kBytes = static_cast<std::size_t>(opt::nests::Workspace::kBytes);
  if (memory_ == nullptr) memory_ = spare.release();
  if (memory_ == nullptr) {
    memory_ = std::aligned_alloc(kHugePageBytes, kBytes);
    if (memory_ != nullptr) prefer_huge_pages(memory_, kBytes);
  }
  return memory_;
}

void Workspace::keep() { spare.reset(memory_); }

}  // namespace lanewise::runtime
