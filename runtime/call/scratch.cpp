#include "runtime/call/scratch.h"

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "runtime/call/huge_pages.h"

namespace lanewise::runtime {

constexpr std::size_t kCacheLine = 64;
constexpr std::int64_t kLargestSpare = 64 << 10;  // In bytes.

bool ScratchBudget::take(std::int64_t bytes) {
  if (!limited_) return true;
  std::int64_t left = left_.load();
  while (left >= bytes) {
    if (left_.compare_exchange_weak(left, left - bytes)) return true;
  }
  return false;
}

void ScratchBudget::give_back(std::int64_t bytes) {
  if (limited_) left_ += bytes;
}

void Scratch::free_spare() { std::free(std::exchange(spare_, spare_->older)->allocation); }

void* Scratch::stack_in_arena(std::int64_t bytes, bool zeroed) {
  const auto size = static_cast<std::size_t>(bytes);
  const std::size_t taken = kCacheLine + (size + kCacheLine - 1) / kCacheLine * kCacheLine;
  if (taken > arena_.size() - stacked_bytes_) return nullptr;
  void* memory = arena_.data() + stacked_bytes_ + kCacheLine;
  stacked_bytes_ += taken;
  std::construct_at(static_cast<Block*>(memory) - 1, Block{nullptr, bytes});
  return zeroed ? std::memset(memory, 0, size) : memory;
}

Scratch::Block* Scratch::reuse_spare(std::int64_t bytes, bool zeroed) {
  if (spare_ == nullptr) return nullptr;
  if (spare_->bytes != bytes) {
    free_spare();  // So there are never more blocks than were held at once.
    return nullptr;
  }
  if (zeroed) std::memset(static_cast<void*>(spare_ + 1), 0, static_cast<std::size_t>(bytes));
  return std::exchange(spare_, spare_->older);
}

Scratch::Block* Scratch::allocate_block(std::int64_t bytes, bool zeroed) {
  std::size_t space = static_cast<std::size_t>(bytes) + kCacheLine;
  // Unlike clearing an aligned allocation, calloc leaves fresh pages untouched.
  void* allocation = zeroed ? std::calloc(1, sizeof(Block) + space) : std::malloc(sizeof(Block) + space);
  if (allocation == nullptr) return nullptr;
  prefer_huge_pages(allocation, space);
  void* memory = static_cast<Block*>(allocation) + 1;
  std::align(kCacheLine, static_cast<std::size_t>(bytes), memory, space);
  return std::construct_at(static_cast<Block*>(memory) - 1, Block{allocation, bytes});
}

void* Scratch::allocate(std::int64_t bytes, bool zeroed) {
  if (!budget_.take(bytes)) return nullptr;
  if (void* stacked = stack_in_arena(bytes, zeroed)) return stacked;
  Block* block = reuse_spare(bytes, zeroed);
  if (block == nullptr && may_use_heap_) block = allocate_block(bytes, zeroed);
  if (block == nullptr) {
    budget_.give_back(bytes);
    return nullptr;
  }
  block->older = newest_;
  block->newer = nullptr;
  if (newest_ != nullptr) newest_->newer = block;
  newest_ = block;
  return block + 1;
}

void Scratch::release(void* memory) {
  Block& block = *(static_cast<Block*>(memory) - 1);
  budget_.give_back(block.bytes);
  if (block.allocation == nullptr) {
    stacked_bytes_ = static_cast<std::byte*>(memory) - kCacheLine - arena_.data();
    return;
  }
  if (block.older != nullptr) block.older->newer = block.newer;
  (block.newer != nullptr ? block.newer->older : newest_) = block.older;
  block.older = std::exchange(spare_, &block);
  if (block.bytes > kLargestSpare) free_spare();
}

}  // namespace lanewise::runtime
