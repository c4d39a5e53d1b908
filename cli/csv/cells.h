#pragma once

#include <string_view>

namespace lanewise::cli {

/// Whether a cell is empty, or says that there is no value, as "NA" does.
bool is_missing(std::string_view cell);

/// Whether a cell is a number in any notation.
bool is_numeric(std::string_view cell);

/// Whether a cell is meant as a value, even a bad or a missing one, rather than as a name. An empty cell is neither.
bool is_value(std::string_view cell);

inline bool is_name(std::string_view cell) { return !cell.empty() && !is_value(cell); }

}  // namespace lanewise::cli
