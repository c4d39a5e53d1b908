#pragma once

#include <string>

#include "cli/arrays/array.h"
#include "cli/csv/options.h"
#include "cli/io/output_file.h"

namespace lanewise::cli {

struct TableRequest {
  std::string column;           // A name or a position from 1; empty for all columns.
  std::optional<lw_type> type;  // Otherwise the numbers' natural type.
  std::optional<int> rank;      // Otherwise 1 for a single column, and 2 for several.
  TableOptions options;
};

struct Table {
  Array array;
  bool has_other_columns;
};

/// Reads CSV, TSV and their kin. A cell that is empty, bad or ambiguous fails with its row and column.
Table read_table(std::string_view text, const TableRequest& request);

/// Writes an array of up to two dimensions, with no header. Truth values are 0 and 1.
void write_table(const Array& array, char delimiter, OutputFile& file);

}  // namespace lanewise::cli
