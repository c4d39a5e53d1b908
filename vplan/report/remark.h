#pragma once

#include <string>
#include <vector>

#include "ir/kernel_info.h"

namespace lanewise::vplan {

/// What was done with one of the user's loops or array statements, in the user's own names and lines.
struct Remark {
  ir::SourceLoop loop;
  bool vectorized = false;
  int lanes = 1;
  int unroll = 1;
  std::string reason;      // What was done, or what prevents it.
  std::string advice;      // The change that would help, if there is one.
  std::string trip_count;  // Empty if it depends on the data.
  std::vector<std::uint32_t> culprit_lines;
  std::vector<std::string> details;  // Uniform values, gathers, run-time tests, remaining checks.
};

}  // namespace lanewise::vplan
