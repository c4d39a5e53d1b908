#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/csv/notation.h"

namespace lanewise::cli {

/// Where a table's numbers stand in its file, and how they are written.
struct Layout {
  char delimiter = ',';
  std::size_t first_data_row = 1;
  std::size_t width = 0;
  std::vector<std::string> names;     // Empty if there is no header.
  std::optional<std::size_t> column;  // The one to read; otherwise all are.
  Notation notation;

  bool reads(std::size_t index) const { return !column || index == *column; }
};

/// Works out the layout from the file's first rows. `column` is a name in the header, in any letter case, or a position
/// from 1, or empty for all. `decimal` is the decimal mark, if the user has stated it.
Layout find_layout(std::string_view text, std::string_view column, std::optional<char> decimal);

/// The header's names for a message.
std::string list_names(const std::vector<std::string>& names);

}  // namespace lanewise::cli
