#include "cli/csv/table.h"

#include "cli/arrays/number.h"
#include "cli/csv/layout.h"
#include "cli/csv/rows.h"
#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

constexpr std::string_view kDecimalAdvice = "pass --decimal point or --decimal comma";

class TableReader {
 public:
  TableReader(const Layout& layout, std::optional<lw_type> type) : layout_(layout), numbers_(type) {}

  void add_row(const Row& row) {
    if (row.number < layout_.first_data_row) return;
    if (row.cells.size() < layout_.width || row.width() > layout_.width) throw ragged(row);
    if (layout_.column) {
      add_cell(row, *layout_.column);
    } else {
      for (std::size_t column = 0; column < layout_.width; ++column) add_cell(row, column);
    }
    ++row_count_;
    totals_row_ = is_totals_label(row.cells[0]) ? row.number : 0;
  }

  Array finish() const {
    if (totals_row_ != 0) {
      throw Failure("row " + std::to_string(totals_row_) + " looks like a row of totals; remove it or rename it");
    }
    return numbers_.finish({row_count_, layout_.column ? 1 : static_cast<std::int64_t>(layout_.width)});
  }

 private:
  static bool is_totals_label(std::string_view cell) {
    if (cell.ends_with(':')) cell.remove_suffix(1);
    return std::ranges::any_of(kTotalsLabels, [&](std::string_view label) { return equal_ignoring_case(cell, label); });
  }

  void add_cell(const Row& row, std::size_t column) {
    const std::string_view cell = row.cells[column];
    const Notation& notation = layout_.notation;
    if (notation.decimal == '.' && numbers_.add(cell)) return;

    if (cell.empty()) throw bad_cell(row, column, "the cell is empty; fill it in (nan is a float), or remove the row");
    if (notation.is_ambiguous(cell)) {
      throw bad_cell(row, column, quote(cell) + " may be thousands or a fraction; " + std::string(kDecimalAdvice));
    }
    const std::optional<std::string_view> plain = notation.to_plain(cell, scratch_);
    if (plain && numbers_.add(*plain)) return;
    if (!plain && proven_notation(cell)) {
      const std::string mark = notation.decimal == '.' ? "point" : "comma";
      throw bad_cell(row, column,
                     quote(cell) + " is not a number in a table with a decimal " + mark + "; correct it, or " +
                         std::string(kDecimalAdvice));
    }
    throw bad_cell(row, column, numbers_.explain_refusal(plain && is_number(*plain) ? *plain : cell));
  }

  Failure bad_cell(const Row& row, std::size_t column, const std::string& problem) const {
    std::string place = "row " + std::to_string(row.number) + ", column " + std::to_string(column + 1);
    if (!layout_.names.empty()) place += " (" + quote(layout_.names[column]) + ")";
    return Failure(place + ": " + problem);
  }

  Failure ragged(const Row& row) const {
    const bool is_short = row.cells.size() < layout_.width;
    const bool may_be_fraction = !is_short && layout_.delimiter == ',' && layout_.width == 1;
    return Failure("row " + std::to_string(row.number) + ", column " +
                   std::to_string(std::min(row.cells.size(), layout_.width) + 1) + ": the row has " +
                   (is_short ? "fewer" : "more") + " cells than the table's " + std::to_string(layout_.width) +
                   (may_be_fraction ? "; pass --decimal comma if the commas are decimal marks" : ""));
  }

  static constexpr std::string_view kTotalsLabels[] = {"total", "totals", "grand total", "sum"};

  const Layout& layout_;
  NumberCollector numbers_;
  std::string scratch_;
  std::int64_t row_count_ = 0;
  std::size_t totals_row_ = 0;
};

Failure needs_column(const Layout& layout) {
  const std::string problem = "the table has " + std::to_string(layout.width) + " columns; choose one as FILE:COLUMN";
  if (!layout.names.empty()) return Failure(problem + ", from " + list_names(layout.names));
  const bool may_be_fractions = layout.delimiter == ',' && layout.width == 2;
  return Failure(problem + ", counting from 1" +
                 (may_be_fractions ? ", or pass --decimal comma if the commas are decimal marks" : ""));
}

}  // namespace

Array read_table(std::string_view text, const TableRequest& request) {
  if (text.substr(0, 1024).find('\0') != std::string_view::npos) {
    throw Failure("this is neither a .npy file nor UTF-8 text; save it with numpy.save, or as CSV in UTF-8");
  }
  text = without_byte_order_mark(text);
  const Layout layout = find_layout(text, request.column, request.options.decimal);
  const bool is_single_column = layout.column || layout.width <= 1;
  const int rank = request.rank.value_or(is_single_column ? 1 : 2);
  if (rank < 2 && !is_single_column && !layout.names.empty()) throw needs_column(layout);

  TableReader reader(layout, request.type);
  for_each_row(text, layout.delimiter, [&](const Row& row) { reader.add_row(row); });
  Array table = reader.finish();
  if (rank < 2) {
    const bool is_bare_row = table.shape[0] == 1 && layout.first_data_row == 1;
    if (!is_single_column && !is_bare_row) throw needs_column(layout);
    table.shape = {static_cast<std::int64_t>(table.count())};
    if (rank == 0 && table.count() == 1) table.shape.clear();
  }
  return table;
}

void write_table(const Array& array, char delimiter, OutputFile& file) {
  const Shape strides = array.strides();
  const std::int64_t rows = array.rank() > 0 ? array.shape[0] : 1;
  const std::int64_t columns = array.rank() > 1 ? array.shape[1] : 1;
  if (array.count() == 0) return;
  std::string line;
  for (std::int64_t row = 0; row < rows; ++row) {
    line.clear();
    for (std::int64_t column = 0; column < columns; ++column) {
      const std::size_t position = array.rank() > 1 ? row * strides[0] + column * strides[1] : row;
      if (array.type == LW_BOOL) {
        line += array.at<bool>(position) ? '1' : '0';
      } else {
        append_element(line, array, position);
      }
      line += column + 1 < columns ? delimiter : '\n';
    }
    file.write(line);
  }
}

}  // namespace lanewise::cli
