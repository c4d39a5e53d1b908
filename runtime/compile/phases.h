#pragma once

#include <algorithm>
#include <chrono>
#include <span>
#include <string_view>

#include "ir/small_vector.h"
#include "lanewise/lanewise.h"

namespace lanewise::runtime {

/// A stopwatch that totals its laps by name.
class Phases {
 public:
  /// Charges the time since the previous lap to `name`, a literal.
  void lap(const char* name) {
    const Clock::time_point now = Clock::now();
    const std::int64_t elapsed = std::chrono::nanoseconds(now - start_).count();
    start_ = now;
    lw_phase* phase = std::ranges::find(phases_, std::string_view(name), &lw_phase::name);
    if (phase == phases_.end()) {
      phases_.push_back({name, elapsed});
    } else {
      phase->nanoseconds += elapsed;
    }
  }

  std::span<const lw_phase> list() const { return phases_; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  ir::SmallVector<lw_phase, 8> phases_;
};

}  // namespace lanewise::runtime
