#pragma once

#include <string_view>

#include "cli/arrays/array.h"

namespace lanewise::cli {

/// Reads a number or nested lists of them, such as "[[1, 2], [3, 4]]", as `type` or else as their natural type.
Array read_list(std::string_view text, std::optional<lw_type> type);

}  // namespace lanewise::cli
