#include "cli/csv/header.h"

#include <algorithm>
#include <charconv>
#include <functional>

#include "cli/csv/cells.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

std::optional<std::size_t> whole_number(std::string_view cell) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  if (error != std::errc() || end != cell.data() + cell.size()) return std::nullopt;
  return number;
}

bool is_year(std::string_view cell) {
  const std::size_t number = whole_number(cell).value_or(0);
  return number >= 1900 && number <= 2100;
}

bool counts_from(std::size_t first, std::span<const std::string> cells) {
  return std::ranges::all_of(cells, [&](const std::string& cell) { return whole_number(cell) == first++; });
}

/// "0,1,2", as pandas labels unnamed columns, unless the rows below count on.
bool counts_columns(const SampleRow& row, SampleRows below) {
  std::size_t rows_above = 0;
  const auto counts_on = [&](const SampleRow& each) {
    return counts_from(++rows_above * row.cells.size(), each.cells);
  };
  return counts_from(0, row.cells) && !std::ranges::all_of(below, counts_on);
}

/// ",0,1" above rows that count from 0, as pandas writes a table with no labels of its own.
bool has_default_labels(const SampleRow& row, SampleRows below) {
  if (row.cells.size() < 2 || !row.cells[0].empty() || below.empty()) return false;
  return counts_from(0, std::span(row.cells).subspan(1)) && below[0].cells[0] == "0" && are_numbered(below);
}

/// Whether a 0 would be out of place above this column: all its numbers are whole and far from 0, in uneven steps.
bool is_far_from_zero(SampleRows rows) {
  const std::size_t step = whole_number(rows[0].cells[0]).value_or(0);
  bool steps_evenly = true;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    std::string_view digits = rows[index].cells[0];
    steps_evenly = steps_evenly && whole_number(digits) == (index + 1) * step;
    consume(digits, "-");
    if (whole_number(digits).value_or(0) < 10) return false;
  }
  return !steps_evenly;
}

bool is_written_as_float(std::string_view cell) {
  const bool has_exponent_or_is_word = cell.find_first_of("en") != cell.npos && is_numeric(cell);  // 1e-07, inf, nan
  return cell.find_first_of(".,") != cell.npos || has_exponent_or_is_word || is_missing(cell);
}

/// Whether a row's numbers are all whole, and unlike those below them in the way that labels are.
bool has_numbers_as_labels(const Sample& sample, const SampleRow& row, SampleRows below) {
  std::vector<std::size_t> columns;
  std::vector<std::size_t> labels;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (!is_numeric(row.cells[column])) continue;
    const std::optional<std::size_t> label = whole_number(row.cells[column]);
    if (!label) return false;
    columns.push_back(column);
    labels.push_back(*label);
  }
  if (labels.empty() || below.empty()) return false;

  const auto all_labels = [&](const SampleRow& each, auto test) {
    return std::ranges::all_of(columns, [&](std::size_t column) { return test(each.cell(column)); });
  };
  const bool is_above_fractions =
      std::ranges::all_of(below, [&](const SampleRow& each) { return all_labels(each, is_written_as_float); });
  const bool stands_out = sample.width > 1 || is_above_fractions || (labels[0] == 0 && is_far_from_zero(below));
  const bool are_years = all_labels(row, is_year) && !all_labels(below[0], is_year);
  const bool counts = sample.delimiter != ' ' && counts_columns(row, below);
  const bool has_empty_corner = row.cells[0].empty() && !below[0].cells[0].empty();
  const bool ascends = labels.size() > 1 && std::ranges::adjacent_find(labels, std::greater_equal()) == labels.end();
  return ((are_years || counts) && stands_out) || (has_empty_corner && (ascends || labels[0] == 0)) ||
         (ascends && is_above_fractions && below.size() > 1);
}

RowKind kind_of_first_row(const Sample& sample, std::size_t index) {
  const SampleRow& row = sample.rows[index];
  const SampleRows below = sample.from(index + 1);
  if (has_default_labels(row, below)) return RowKind::header;
  bool has_name_above_numbers = false;
  bool has_nothing_above_numbers = false;
  for (std::size_t column = 0; column < sample.width; ++column) {
    const std::string_view cell = row.cell(column);
    if (is_value(cell) || !is_numeric_column(below, column)) continue;
    (cell.empty() ? has_nothing_above_numbers : has_name_above_numbers) = true;
  }
  if (row.has_value()) {
    return has_name_above_numbers || has_numbers_as_labels(sample, row, below) ? RowKind::unclear : RowKind::data;
  }
  const bool has_name = std::ranges::any_of(row.cells, is_name);
  return has_name_above_numbers || (has_name && !has_nothing_above_numbers) ? RowKind::header : RowKind::data;
}

}  // namespace

TopRow find_top_row(const Sample& sample) {
  const SampleRows rows = sample.rows;
  if (rows.empty()) return {};
  std::size_t start = 0;
  for (std::size_t index = 1; index < rows.size(); ++index) {
    const SampleRow& previous = rows[index - 1];
    if (sample.fits(previous) && previous.has_number()) break;
    // In a double-spaced file, a blank row sets nothing apart.
    const bool starts_block = sample.has_gap_before(index) && !sample.has_gap_before(index + 1);
    const bool follows_remark = sample.width == 1 && previous.cells[0].starts_with('#') && !previous.has_value();
    if (!(starts_block || follows_remark) || !sample.fits(rows[index])) continue;
    if (kind_of_first_row(sample, index) != RowKind::data) start = index;
  }
  std::size_t top = start;
  while (top < rows.size() && !sample.fits(rows[top])) ++top;
  if (top == rows.size()) top = start;
  return {.index = top, .kind = kind_of_first_row(sample, top), .first_misfit = start};
}

bool are_numbered(SampleRows rows) {
  const std::size_t first = whole_number(rows[0].cells[0]) == 0 ? 0 : 1;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (whole_number(rows[index].cells[0]) != first + index) return false;
  }
  return true;
}

}  // namespace lanewise::cli
