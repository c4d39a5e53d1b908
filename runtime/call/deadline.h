#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "runtime/call/stop.h"

namespace lanewise::runtime {

/// While it exists, a background thread raises its flag when the time is up, or soon after `cancel` (if any) is raised.
/// The thread is started by the first deadline of a process, and sleeps while there are none.
class Deadline {
 public:
  /// Throws `Error` if the thread cannot start.
  Deadline(std::chrono::milliseconds limit, const StopFlag* cancel);
  ~Deadline();
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;

  const StopFlag& flag() const { return flag_; }

 private:
  using Clock = std::chrono::steady_clock;
  class Watchdog;
  struct Slot;

  /// Passes on a stop or a pause from `cancel_`.
  void relay();
  /// Raises the flag if that is due, and says when to look again.
  Clock::time_point inspect(Clock::time_point now);

  StopFlag flag_;
  const StopFlag* cancel_;
  std::chrono::milliseconds limit_;
  Clock::time_point end_;  // Set when the thread first sees it.
  Slot* slot_;
};

}  // namespace lanewise::runtime
