#include "cli/csv/sample.h"

#include <algorithm>
#include <utility>

#include "cli/csv/cells.h"
#include "cli/csv/rows.h"
#include "cli/io/error.h"

namespace lanewise::cli {
namespace {

/// About the first 16 KB, and at least the first few lines however long they are.
std::string_view start_of(std::string_view text) {
  std::size_t end = 1 << 14;
  for (int line = 0; line < 8 && end < text.size(); ++line) end = text.find_first_of("\r\n", end + 1);
  return text.substr(0, end);
}

std::vector<SampleRow> split(std::string_view text, char delimiter, std::size_t first_row) {
  std::vector<SampleRow> rows;
  try {
    for_each_row(text, delimiter, first_row, [&](const Row& row) {
      const bool is_remark =
          row.cells[0] == "#" ? delimiter == ' ' : row.cells[0].starts_with("# ") && row.width() == 1;
      if (row.is_empty() || is_remark) return;
      const auto filled = row.cells.first(std::max<std::size_t>(row.width(), 1));
      rows.push_back({row.number, row.cells.size(), {filled.begin(), filled.end()}});
    });
  } catch (const Failure&) {
    return rows;  // The wrong delimiter, or a cut inside quotes. Reading the whole file reports real faults.
  }
  return rows;
}

/// Consecutive rows with equally many cells.
struct Run {
  bool has_number = false;
  std::size_t length = 0;
  std::size_t cell_count = 0;
  std::size_t width = 0;  // Without columns at the end that are empty throughout.

  std::pair<bool, std::size_t> merit() const { return {has_number, length}; }
};

/// Later runs win ties, since titles come first.
Run best_run(SampleRows rows) {
  Run best;
  Run run;
  for (const SampleRow& row : rows) {
    if (row.cell_count != run.cell_count) run = {.cell_count = row.cell_count};
    run.has_number = run.has_number || row.has_number();
    run.width = std::max(run.width, row.cells.size());
    ++run.length;
    if (run.merit() >= best.merit()) best = run;
  }
  return best;
}

/// The comma loses ties, since it may be a decimal mark. Spaces are the last resort, since any text has them.
char find_delimiter(std::string_view text, std::optional<char> decimal) {
  const bool commas_may_delimit = decimal != ',' || text.find('"') != std::string_view::npos;
  char delimiter = commas_may_delimit ? ',' : ';';
  Run best;
  for (const char candidate : {'\t', ';', '|', ',', ' '}) {
    if (text.find(candidate) == std::string_view::npos) continue;
    if ((candidate == ',' && !commas_may_delimit) || (candidate == ' ' && best.has_number)) continue;
    const Run run = best_run(split(text, candidate, 1));
    const bool is_better = candidate == ' ' ? run.has_number || best.length == 0 : run.merit() > best.merit();
    if (run.cell_count > 1 && is_better) {
      delimiter = candidate;
      best = run;
    }
  }
  return delimiter;
}

}  // namespace

bool SampleRow::has_number() const { return std::ranges::any_of(cells, is_numeric); }

bool SampleRow::has_value() const { return std::ranges::any_of(cells, is_value); }

bool is_numeric_column(SampleRows rows, std::size_t column) {
  constexpr std::size_t kEnough = 16;
  std::size_t numbers = 0;
  std::size_t texts = 0;
  for (const SampleRow& row : rows) {
    if (numbers + texts == kEnough) break;
    if (!is_missing(row.cell(column))) ++(is_numeric(row.cell(column)) ? numbers : texts);
  }
  return numbers > 0 && numbers >= texts;
}

bool Sample::fits(const SampleRow& row) const {
  const bool is_lone_text = row.cells.size() == 1 && width > 1 && !is_numeric(row.cells[0]);
  return row.cell_count >= width && row.cells.size() <= width && !is_lone_text;
}

bool Sample::starts_with_quote(const SampleRow& row) const {
  return text.find('"' + row.cells[0] + '"') != std::string_view::npos;
}

Sample take_sample(std::string_view text, std::size_t first_row, const TableOptions& options) {
  Sample sample = {.text = start_of(text)};
  sample.delimiter = options.delimiter ? *options.delimiter : find_delimiter(sample.text, options.decimal);
  sample.rows = split(sample.text, sample.delimiter, first_row);
  sample.width = best_run(sample.rows).width;
  return sample;
}

}  // namespace lanewise::cli
