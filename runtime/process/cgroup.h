#pragma once

#include <optional>
#include <string>

namespace lanewise::runtime {

/// The cores' worth of time, rounded up, that the tightest CPU quota over a process allows. `process` is its folder in
/// /proc. Nothing if there is no quota, or none can be read.
std::optional<int> cpu_quota(const std::string& process);

}  // namespace lanewise::runtime
