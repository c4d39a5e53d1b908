#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/csv/options.h"

namespace lanewise::cli {

struct SampleRow {
  std::size_t number;
  std::size_t cell_count;
  std::vector<std::string> cells;  // Without the empty ones at the end, but at least one.

  std::string_view cell(std::size_t column) const { return column < cells.size() ? cells[column] : std::string_view(); }
  bool has_number() const;
  bool has_value() const;
};

using SampleRows = std::span<const SampleRow>;

/// Whether a column holds numbers, and no more text than numbers.
bool is_numeric_column(SampleRows rows, std::size_t column);

/// A table's first rows, from which its layout is worked out. Empty rows are left out.
struct Sample {
  std::string_view text;
  char delimiter = ',';
  std::size_t width = 0;
  std::vector<SampleRow> rows;

  /// Whether an empty row parts the row at `index` from the one before it.
  bool has_gap_before(std::size_t index) const {
    return index > 0 && index < rows.size() && rows[index].number > rows[index - 1].number + 1;
  }
  /// Whether a row is as wide as the table. A lone text is not, since spreadsheets pad a title with empty cells.
  bool fits(const SampleRow& row) const;
  bool starts_with_quote(const SampleRow& row) const;
  SampleRows from(std::size_t index) const { return SampleRows(rows).subspan(index); }
};

/// Splits the start of `text`, whose first row has the number `first_row`. Unless the options give the delimiter, it is
/// the one that makes the longest run of equally wide rows with numbers in it. That run sets the width.
Sample take_sample(std::string_view text, std::size_t first_row, const TableOptions& options);

}  // namespace lanewise::cli
