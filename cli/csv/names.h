#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lanewise::cli {

/// The index of `wanted`, in any letter case, though an exact match wins. Fails if several names match equally well.
std::optional<std::size_t> find_name(const std::vector<std::string>& names, const std::string& wanted);

}  // namespace lanewise::cli
