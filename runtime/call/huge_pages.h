#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace lanewise::runtime {

inline constexpr std::size_t kHugePageBytes = 2 << 20;

/// Asks for huge pages wherever a whole one fits, which saves page faults and TLB misses. The system may refuse.
inline void prefer_huge_pages(void* memory, std::size_t bytes) {
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % kHugePageBytes;
  if (bytes < skipped + kHugePageBytes) return;
  madvise(static_cast<std::byte*>(memory) + skipped, (bytes - skipped) / kHugePageBytes * kHugePageBytes,
          MADV_HUGEPAGE);
}

}  // namespace lanewise::runtime
