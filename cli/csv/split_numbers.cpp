#include "cli/csv/split_numbers.h"

#include "cli/csv/cells.h"
#include "cli/csv/notation.h"
#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {

bool read_as_single_numbers(const Sample& sample, SampleRows rows, std::optional<char> decimal) {
  return std::ranges::all_of(rows, [&](const SampleRow& row) {
    const std::string line = join(row.cells, {&sample.delimiter, 1});
    const bool is_one_number = decimal ? Notation{*decimal}.reads(line) : is_numeric(line);
    return is_one_number && sample.text.find(line) != std::string_view::npos;
  });
}

bool have_split_column(const Sample& sample, SampleRows rows) {
  for (std::size_t column = 2; column < sample.width; ++column) {
    const auto joins = [&](const SampleRow& row) {
      return is_numeric(std::string(row.cell(column - 1)) + sample.delimiter + std::string(row.cell(column)));
    };
    if (std::ranges::all_of(rows, joins)) return true;
  }
  return false;
}

bool has_piece_of_number(const SampleRow& row) {
  const std::string& last = row.cells.back();
  const bool has_leading_zero = last.size() > 1 && last[0] == '0' && is_digit(last[1]);
  return has_leading_zero || row.cells[0].find_first_not_of("+-0123456789") != std::string::npos;
}

}  // namespace lanewise::cli
