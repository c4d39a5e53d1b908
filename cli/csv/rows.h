#pragma once

#include <functional>
#include <span>
#include <string_view>

namespace lanewise::cli {

/// A row that is not a blank line.
struct Row {
  std::size_t number;  // From 1, counting blank rows, as a spreadsheet shows it.
  std::span<const std::string_view> cells;

  /// The number of cells up to the last that is not empty.
  std::size_t width() const {
    std::size_t width = cells.size();
    while (width > 0 && cells[width - 1].empty()) --width;
    return width;
  }

  /// Whether it is only delimiters.
  bool is_empty() const { return cells.size() > 1 && width() == 0; }
};

/// Splits delimited text into unquoted, trimmed cells. A run of spaces counts as one delimiter. Fails on bad quoting.
void for_each_row(std::string_view text, char delimiter, std::size_t first_row,
                  const std::function<void(const Row&)>& visit);

/// The start of well-quoted text, up to the end of the row `count`. Blank rows count.
std::string_view first_rows(std::string_view text, std::size_t count);

/// Removes one line ending from the start of `text`, if it has one.
bool consume_line_end(std::string_view& text);

}  // namespace lanewise::cli
