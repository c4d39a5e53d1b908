#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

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
/// Blocks that fit are stacked in an arena, if there is one, and must then come back last first. The others are from
/// the heap. A small one of those is kept when it is released, so that an array in a loop is allocated only once.
class Scratch {
 public:
  /// What a block takes of an arena beyond its size, at most.
  static constexpr std::size_t kOverhead = 128;

  /// `arena` is aligned to a cache line.
  explicit Scratch(ScratchBudget& budget, std::span<std::byte> arena = {}, bool may_use_heap = true)
      : budget_(budget), arena_(arena), may_use_heap_(may_use_heap) {}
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
  std::span<std::byte> rest_of_arena() const { return arena_.subspan(stacked_bytes_); }

 private:
  /// Lies just below its memory.
  struct Block {
    void* allocation;  // Null in the arena.
    std::int64_t bytes;
    Block* older;
    Block* newer;
  };

  /// These give null if they have no block of that size.
  void* stack_in_arena(std::int64_t bytes, bool zeroed);
  Block* reuse_spare(std::int64_t bytes, bool zeroed);
  static Block* allocate_block(std::int64_t bytes, bool zeroed);
  void free_spare();

  ScratchBudget& budget_;
  std::span<std::byte> arena_;
  std::size_t stacked_bytes_ = 0;
  bool may_use_heap_;
  Block* newest_ = nullptr;
  Block* spare_ = nullptr;  // The last that was released, which leads to the others by `older`.
};

}  // namespace lanewise::runtime
