#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/csv/notation.h"
#include "cli/csv/options.h"

namespace lanewise::cli {

/// Where a table's numbers stand in its file, and how they are written.
struct Layout {
  std::string_view body;  // The text from the row `first_row` on.
  std::size_t first_row = 1;
  std::size_t first_data_row = 1;
  char delimiter = ',';
  std::size_t width = 0;
  std::vector<std::string> names;  // Empty if there is no header.
  bool starts_with_text = false;   // Whether the first column is one of text.
  std::size_t first_column = 0;    // Of those to read.
  std::size_t column_count = 0;
  Notation notation;

  bool reads(std::size_t column) const { return column >= first_column && column < first_column + column_count; }
};

/// Works out the layout from the file's first rows, and fails with a question where they leave it open. `column` is a
/// name in the header, in any letter case, or a position from 1, or empty for all.
Layout find_layout(std::string_view text, std::string_view column, TableOptions options);

}  // namespace lanewise::cli
