#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace lanewise::runtime {

enum class StopReason : std::uint32_t { None, Cancelled, TimedOut };

/// Interruptible code reads it as a 32-bit integer, and fails once that is not zero.
using StopFlag = std::atomic<StopReason>;
static_assert(sizeof(StopFlag) == 4 && StopFlag::is_always_lock_free);

/// While it exists, a background thread raises its flag when the time is up, or soon after `cancel` (if any) is raised.
/// The thread is started by the first deadline of a process, and sleeps between them.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  Deadline(std::chrono::milliseconds limit, const StopFlag* cancel);
  ~Deadline();
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;

  const StopFlag& flag() const { return flag_; }

 private:
  class Watchdog;

  /// Raises the flag if that is due, and says when to look again.
  Clock::time_point inspect(Clock::time_point now);

  StopFlag flag_{StopReason::None};
  const StopFlag* cancel_;
  Clock::time_point end_;
  Watchdog& watchdog_;
};

}  // namespace lanewise::runtime

struct lw_cancel {  // NOLINT(readability-identifier-naming): named by the C API
  lanewise::runtime::StopFlag flag{lanewise::runtime::StopReason::None};
};
