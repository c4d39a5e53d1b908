#pragma once

#include <cstdint>

namespace lanewise::runtime {

/// While one lives, a `fork` in another thread waits. A child has only the thread that forked, so a lock that the
/// compiler held, or a static that it was initialising, would stay that way for ever. They may nest.
class ForkBarrier {
 public:
  ForkBarrier();
  ~ForkBarrier();
  ForkBarrier(const ForkBarrier&) = delete;
  ForkBarrier& operator=(const ForkBarrier&) = delete;
};

/// One more in a forked child than in its parent, so code that may have forked can tell that its other threads are
/// gone.
std::uint32_t process_generation();

}  // namespace lanewise::runtime
