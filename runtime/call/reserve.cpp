#include "runtime/call/reserve.h"

#include <cstring>
#include <new>
#include <utility>

#include "opt/nests/workspace.h"
#include "runtime/call/huge_pages.h"

namespace lanewise::runtime {

Reserve::Memory Reserve::allocate_resident(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 64;
  void* memory = nullptr;
  if (posix_memalign(&memory, bytes >= kHugePageBytes ? kHugePageBytes : kCacheLine, bytes) != 0) {
    throw std::bad_alloc();
  }
  prefer_huge_pages(memory, bytes);
  std::memset(memory, 0, bytes);
  return Memory(static_cast<std::byte*>(memory));
}

void Reserve::add_scratch(std::size_t bytes) {
  if (bytes <= scratch_bytes_) return;
  scratch_ = allocate_resident(bytes);
  scratch_bytes_ = bytes;
}

void Reserve::add_workspace(User user) {
  if (!workspaces_[user]) workspaces_[user] = allocate_resident(opt::nests::Workspace::kBytes);
}

void Reserve::add_stack(std::size_t frame_bytes) {
  if (stack_.holds(frame_bytes)) return;
  stack_ = LargeStack(frame_bytes);
  stack_.touch();
}

void Reserve::add_chunk_frame(std::size_t slots) {
  if (slots > chunk_frame_.size()) chunk_frame_.resize(slots);
}

}  // namespace lanewise::runtime
