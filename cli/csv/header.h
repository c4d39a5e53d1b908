#pragma once

#include "cli/csv/sample.h"

namespace lanewise::cli {

enum class RowKind { header, data, unclear };

/// The first row below the titles that fits the table. It is a header if it has names and no values. With values it is
/// data, unless it also has a name above a column of numbers, or its numbers look like labels.
struct TopRow {
  std::size_t index = 0;
  RowKind kind = RowKind::data;
  /// The rows from this one up to `index` do not fit the table. Those before it are titles that a blank row sets apart.
  std::size_t first_misfit = 0;
};

TopRow find_top_row(const Sample& sample);

/// Whether the first cells of the rows count up from 0 or 1.
bool are_numbered(SampleRows rows);

}  // namespace lanewise::cli
