#pragma once

#include <atomic>
#include <cstdint>

namespace lanewise::runtime {

/// The scratch memory that one call may still take, on all its threads.
class ScratchBudget {
 public:
  /// 0 is no limit.
  explicit ScratchBudget(std::int64_t limit) : limited_(limit != 0), left_(limit) {}

  bool take(std::int64_t bytes);
  void give_back(std::int64_t bytes);

 private:
  bool limited_;
  std::atomic<std::int64_t> left_;
};

/// The blocks that one thread of a call holds. Those that a failed call leaves are freed with it.
///
/// A small block is kept when it is released, so that a scratch array in a loop is allocated only once.
class Scratch {
 public:
  explicit Scratch(ScratchBudget& budget) : budget_(budget) {}
  ~Scratch() {
    while (newest_ != nullptr) release(newest_ + 1);
    while (spare_ != nullptr) free_spare();
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Aligned to a cache line. Null if the system or the budget refuses.
  void* allocate(std::int64_t bytes, bool zeroed);
  void release(void* memory);

  ScratchBudget& budget() const { return budget_; }

 private:
  /// Lies just below its memory.
  struct Block {
    void* allocation;
    std::int64_t bytes;
    Block* older;
    Block* newer;
  };

  /// Both give null if they have no block of that size.
  Block* reuse_spare(std::int64_t bytes, bool zeroed);
  static Block* allocate_block(std::int64_t bytes, bool zeroed);
  void free_spare();

  ScratchBudget& budget_;
  Block* newest_ = nullptr;
  Block* spare_ = nullptr;  // The last that was released, which leads to the others by `older`.
};

}  // namespace lanewise::runtime
