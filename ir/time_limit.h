#pragma once

#include <chrono>
#include <optional>

/// A bound on the time that one thread spends compiling. The stages poll it at each pass and each block.
namespace lanewise::ir {

class TimeLimit {
 public:
  using Clock = std::chrono::steady_clock;
  /// Thrown by `poll`.
  struct Exceeded {};

  /// Holds on this thread until the end of the scope, unless another does already.
  explicit TimeLimit(std::optional<Clock::time_point> end);
  ~TimeLimit();
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;

  static void poll();

 private:
  Clock::time_point end_;
};

}  // namespace lanewise::ir
