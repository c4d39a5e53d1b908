#pragma once

#include <cstdint>
#include <vector>

#include "dsl/tree.h"
#include "ir/frame.h"

namespace lanewise::frontend {

/// The slots that hold the addresses of the runtime's helpers.
namespace helper {

/// Gives `bytes` (0 to 2^51) of memory, 64-aligned and cleared if `zeroed` is not 0, or null if it cannot.
using Allocate = void* (*)(void* context, std::int64_t bytes, std::int64_t zeroed);
/// Blocks come back last first. Those that a call still holds when it ends are the runtime's to free.
using Release = void (*)(void* context, void* memory);

inline constexpr int kAllocate = ir::frame::kFirstFree;
inline constexpr int kRelease = kAllocate + 1;
inline constexpr int kFmodF32 = kAllocate + 2;  // C's `fmodf`
inline constexpr int kFmodF64 = kAllocate + 3;  // C's `fmod`
inline constexpr int kPass = kAllocate + 4;     // These three serve the planner's loops that threads share.
inline constexpr int kShare = kAllocate + 5;
inline constexpr int kTake = kAllocate + 6;
inline constexpr int kWorkspace = kAllocate + 7;  // For the planner's tiles.
inline constexpr int kEnd = kAllocate + 8;

}  // namespace helper

/// Where a kernel finds its arguments. All its variants share one layout.
///
/// The caller checks types, ranks, alignment and that sizes lie in 0..`ir::kMaxExtent`. The code checks the sizes
/// against one another and against the signature.
struct FrameLayout {
  /// Each parameter's first slot. A scalar has one. An array has its address, then its `rank` sizes, then its `rank`
  /// strides in elements; a stride that the variant's `Layout` implies is not read.
  std::vector<int> parameters;
  int results = 0;  // One slot for each.
  /// The address of each `extern fn` is at `externs + Function::extern_index`. It is called by the C ABI, with
  /// narrow integers extended to 32 bits. The frame ends after the program's last one.
  int externs = 0;
};

FrameLayout lay_out_frame(const dsl::Function& kernel);

}  // namespace lanewise::frontend
