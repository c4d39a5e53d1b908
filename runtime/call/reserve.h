#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "runtime/call/large_stack.h"

namespace lanewise::runtime {

/// The memory that a prepared call owns, in place of all that another call takes from the system as it runs. Its pages
/// are faulted in beforehand.
class Reserve {
 public:
  /// A chunk of a shared loop runs while the kernel's own code waits, so each has its workspace.
  enum User : std::uint8_t { kKernel, kChunk };

  /// These only ever add to it. They throw `std::bad_alloc`.
  void add_scratch(std::size_t bytes);
  void add_workspace(User user);
  void add_stack(std::size_t frame_bytes);
  void add_chunk_frame(std::size_t slots);

  std::span<std::byte> scratch() const { return {scratch_.get(), scratch_bytes_}; }
  /// Null if none was added.
  void* workspace(User user) const { return workspaces_[user].get(); }
  const LargeStack& stack() const { return stack_; }
  std::uint64_t* chunk_frame() { return chunk_frame_.data(); }

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };
  using Memory = std::unique_ptr<std::byte, Free>;

  static Memory allocate_resident(std::size_t bytes);

  Memory scratch_;
  std::size_t scratch_bytes_ = 0;
  std::array<Memory, 2> workspaces_;
  LargeStack stack_;
  std::vector<std::uint64_t> chunk_frame_;
};

}  // namespace lanewise::runtime
