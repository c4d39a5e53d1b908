#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace lanewise::bench {

/// Fills an array of an `lw_type` as a setting of a `Workload` says, such as `-1..1`. An empty setting gives zeros.
void fill(std::span<std::byte> data, std::int32_t type, const std::string& setting, std::size_t seed);

/// Appends up to some thousands of elements from all over an array. Bits count in bytes.
void append_samples(std::span<const std::byte> data, std::int32_t type, std::vector<double>& samples);

}  // namespace lanewise::bench
