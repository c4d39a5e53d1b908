#include "runtime/call/scratch.h"

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace lanewise::runtime {

constexpr std::size_t kCacheLine = 64;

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

void* Scratch::allocate(std::int64_t bytes, bool zeroed) {
  if (!budget_.take(bytes)) return nullptr;
  std::size_t space = static_cast<std::size_t>(bytes) + kCacheLine;
  // Unlike clearing an aligned allocation, calloc leaves fresh pages untouched.
  void* allocation = zeroed ? std::calloc(1, sizeof(Block) + space) : std::malloc(sizeof(Block) + space);
  if (allocation == nullptr) {
    budget_.give_back(bytes);
    return nullptr;
  }
  void* memory = static_cast<Block*>(allocation) + 1;
  std::align(kCacheLine, static_cast<std::size_t>(bytes), memory, space);
  Block* block = std::construct_at(static_cast<Block*>(memory) - 1, Block{allocation, bytes, newest_, nullptr});
  if (newest_ != nullptr) newest_->newer = block;
  newest_ = block;
  return memory;
}

void Scratch::release(void* memory) {
  const Block block = *(static_cast<Block*>(memory) - 1);
  if (block.older != nullptr) block.older->newer = block.newer;
  (block.newer != nullptr ? block.newer->older : newest_) = block.older;
  budget_.give_back(block.bytes);
  std::free(block.allocation);
}

}  // namespace lanewise::runtime
