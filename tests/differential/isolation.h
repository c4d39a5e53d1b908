#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace lanewise::differential {

struct Outcome {
  std::string report;  // All that the child reported, even if it then died.
  std::string step;    // The last step that it began.
  std::string death;   // Such as "hang" or "Segmentation fault"; empty if it finished.
};

/// Runs `work` in a child process, so that a crash or a hang is only a result. The caller must have no other threads.
Outcome isolate(const std::function<void()>& work, int seconds_per_step);

/// These two are for the child. A step that takes more than its processor time is a hang.
void begin_step(std::string_view description);
void report(std::string_view text);

}  // namespace lanewise::differential
