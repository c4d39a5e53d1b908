#pragma once

#include <chrono>

#include "runtime/call/stop.h"

namespace lanewise::runtime {

/// While it exists, a background thread raises its flag when the time is up, or soon after `cancel` (if any) is raised.
/// The thread is started by the first deadline of a process, and sleeps between them.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;

  /// Throws `Error` if the thread cannot start.
  Deadline(std::chrono::milliseconds limit, const StopFlag* cancel);
  ~Deadline();
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;

  const StopFlag& flag() const { return flag_; }

 private:
  class Watchdog;

  /// Raises the flag if that is due, and says when to look again.
  Clock::time_point inspect(Clock::time_point now);

  StopFlag flag_;
  const StopFlag* cancel_;
  Clock::time_point end_;
  Watchdog& watchdog_;
};

}  // namespace lanewise::runtime
