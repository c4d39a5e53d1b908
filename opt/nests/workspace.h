#pragma once

#include <cstdint>

namespace lanewise::opt::nests {

/// The memory in which tiled code keeps packed operands and expanded variables. Each thread of a call has its own.
struct Workspace {
  /// Gives `kBytes`, aligned to a page and not cleared, or null if it cannot. They are the same each time.
  using Helper = void* (*)(void* context);
  static constexpr std::int64_t kBytes = 2 << 20;

  int slot = 0;  // Of the frame, which holds the helper's address.
  std::int64_t failure_site = 0;
};

}  // namespace lanewise::opt::nests
