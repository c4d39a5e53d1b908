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

/// How a table is written.
struct TableForm {
  std::string head;       // The lines above the data: remarks, titles and the header.
  std::size_t width = 0;  // Of the data under `head`, if there is one.
  char delimiter = ',';
  char decimal = '.';
};

struct Table {
  Array array;
  TableForm form;
  bool is_part;  // Whether there are other columns, or remarks among the data.
};

/// Reads CSV, TSV and their kin. A cell that is empty, bad or ambiguous fails with its row and column.
Table read_table(std::string_view text, const TableRequest& request);

/// Writes an array of up to two dimensions, and fails if it does not fit the form's head. Truth values are 0 and 1.
void write_table(const Array& array, const TableForm& form, OutputFile& file);

}  // namespace lanewise::cli
