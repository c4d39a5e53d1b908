#pragma once

#include <functional>
#include <ostream>

namespace lanewise::testing {

/// What a real-time thread must not do.
struct Trace {
  int allocations = 0;  // And releases.
  int locks = 0;
  int system_calls = 0;
  int loader_steps = 0;  // Instructions of the dynamic loader, which binds symbols and finds thread-local variables.

  bool operator==(const Trace&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Trace& trace);

/// A sanitizer's own work would be counted.
bool can_trace();

/// Runs `action` on a new thread, one instruction at a time.
Trace trace(const std::function<void()>& action);

}  // namespace lanewise::testing
