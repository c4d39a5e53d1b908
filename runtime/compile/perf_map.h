#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace lanewise::runtime {

/// Tells `perf` the name of `code`, through the file that it looks for: /tmp/perf-PID.map. Throws `Error`.
void name_for_perf(std::span<const std::uint8_t> code, std::string_view name);

}  // namespace lanewise::runtime
