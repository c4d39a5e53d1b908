#include "cli/csv/table.h"

#include <utility>

#include "cli/arrays/number.h"
#include "cli/csv/cells.h"
#include "cli/csv/layout.h"
#include "cli/csv/rows.h"
#include "cli/csv/totals.h"
#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

constexpr std::string_view kNeedsFloats = "only floats can hold nan; fill it in, or use a type such as f64";
constexpr std::string_view kDecimalAdvice = "pass --decimal point or --decimal comma";

class TableReader {
 public:
  TableReader(const Layout& layout, const TableRequest& request)
      : layout_(layout),
        options_(request.options),
        numbers_(request.type),
        next_row_(layout.first_data_row),
        totals_(layout.starts_with_text && !layout.reads(0)) {}

  void add_row(const Row& row) {
    if (row.number < layout_.first_data_row) return;
    if (layout_.width == 1) note_gap(next_row_, row.number - next_row_);
    next_row_ = row.number + 1;
    if (row.is_empty()) return note_gap(row.number, row.cells.size() >= layout_.width ? 1 : 0);
    if (is_remark(row)) {
      has_remarks_ = true;
      return;
    }

    if (gap_length_ > 0) fill_gap();
    if (!fits(row)) throw ragged(row);
    for (std::size_t offset = 0; offset < layout_.column_count; ++offset) add_cell(row, layout_.first_column + offset);
    ++row_count_;
    totals_.watch(row);
  }

  Array finish() const {
    totals_.check();
    return numbers_.finish({row_count_, static_cast<std::int64_t>(layout_.column_count)});
  }

  bool has_remarks() const { return has_remarks_; }

 private:
  bool fits(const Row& row) const { return row.cells.size() >= layout_.width && row.width() <= layout_.width; }

  /// Below other labels, "# 2 pencil,4" is data.
  bool is_remark(const Row& row) const {
    if (row.cells[0] != "#" && !row.cells[0].starts_with("# ")) return false;
    return !layout_.starts_with_text || !fits(row) || std::ranges::all_of(row.cells.subspan(1), is_name);
  }

  /// Empty rows are missing values only if data follows them.
  void note_gap(std::size_t first_row, std::size_t length) {
    if (gap_length_ == 0) gap_start_ = first_row;
    gap_length_ += length;
  }

  void fill_gap() {
    const std::string place = "row " + std::to_string(gap_start_);
    if (!options_.missing_is_nan) throw Failure(place + " is empty; remove it, or pass --missing nan");
    for (std::size_t cell = 0; cell < gap_length_ * layout_.column_count; ++cell) {
      if (!numbers_.add("nan")) throw Failure(place + " is empty, and " + std::string(kNeedsFloats));
    }
    row_count_ += static_cast<std::int64_t>(std::exchange(gap_length_, 0));
  }

  void add_cell(const Row& row, std::size_t column) {
    const std::string_view cell = row.cells[column];
    const Notation& notation = layout_.notation;
    if (notation.decimal == '.' && numbers_.add(cell)) return;

    if (notation.is_ambiguous(cell)) {
      throw bad_cell(row, column, quote(cell) + " may be thousands or a fraction; " + std::string(kDecimalAdvice));
    }
    const std::optional<std::string_view> plain = notation.to_plain(cell, scratch_);
    if (plain && numbers_.add(*plain)) return;
    if (is_missing(cell)) return add_missing(row, column);
    if (!plain && proven_notation(cell)) {
      const std::string mark = notation.decimal == '.' ? "point" : "comma";
      throw bad_cell(row, column,
                     quote(cell) + " is not a number in a table with a decimal " + mark + "; correct it, or " +
                         std::string(kDecimalAdvice));
    }
    if (plain && is_number(*plain)) throw bad_cell(row, column, numbers_.explain_refusal(*plain));
    throw bad_cell(row, column, numbers_.explain_refusal(cell) + advice_on_first_row(cell));
  }

  void add_missing(const Row& row, std::size_t column) {
    if (options_.missing_is_nan && numbers_.add("nan")) return;
    const std::string_view cell = row.cells[column];
    const std::string problem = cell.empty() ? "the cell is empty" : quote(cell) + " is not a number";
    if (options_.missing_is_nan) throw bad_cell(row, column, problem + ", and " + std::string(kNeedsFloats));
    throw bad_cell(row, column, problem + "; fill it in, remove the row, or pass --missing nan");
  }

  std::string advice_on_first_row(std::string_view cell) const {
    if (row_count_ > 0 || options_.has_header) return "";
    if (layout_.names.empty()) return "; if this row is a header, pass --header yes";
    if (!is_name(cell)) return "";
    return "; if this row is the header, choose a column by name, or leave a blank row above it";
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

  const Layout& layout_;
  const TableOptions& options_;
  NumberCollector numbers_;
  std::string scratch_;
  std::int64_t row_count_ = 0;
  std::size_t next_row_;
  std::size_t gap_start_ = 0;
  std::size_t gap_length_ = 0;
  TotalsWatcher totals_;
  bool has_remarks_ = false;
};

Failure needs_column(const Layout& layout) {
  const std::string problem = "the table has " + std::to_string(layout.width) + " columns; choose one as FILE:COLUMN";
  if (!layout.names.empty()) return Failure(problem + ", from " + quote_all(layout.names));
  const bool may_be_fractions = layout.delimiter == ',' && layout.width == 2;
  return Failure(problem + ", counting from 1" +
                 (may_be_fractions ? ", or pass --decimal comma if the commas are decimal marks" : ""));
}

TableForm form_of(std::string_view text, const Layout& layout) {
  const std::size_t preamble_size = text.size() - layout.body.size();
  const std::size_t rows_size = first_rows(layout.body, layout.first_data_row - layout.first_row).size();
  std::string head(text.substr(0, preamble_size + rows_size));
  if (without_byte_order_mark(head).find_first_not_of(" \t\r\n") == std::string_view::npos) return {};
  if (!head.ends_with('\n') && !head.ends_with('\r')) head += '\n';
  return {head, layout.width, layout.delimiter, layout.delimiter == ',' ? '.' : layout.notation.decimal};
}

}  // namespace

Table read_table(std::string_view text, const TableRequest& request) {
  if (text.substr(0, 1024).find('\0') != std::string_view::npos) {
    throw Failure("this is neither a .npy file nor UTF-8 text; save it with numpy.save, or as CSV in UTF-8");
  }
  const Layout layout = find_layout(text, request.column, request.options);
  const bool is_single_column = layout.column_count <= 1;
  const int rank = request.rank.value_or(is_single_column ? 1 : 2);
  const bool has_header_row = !layout.names.empty() && layout.first_data_row > layout.first_row;
  if (rank < 2 && !is_single_column && has_header_row) throw needs_column(layout);

  TableReader reader(layout, request);
  for_each_row(layout.body, layout.delimiter, layout.first_row, [&](const Row& row) { reader.add_row(row); });
  Array table = reader.finish();
  if (rank < 2) {
    const bool is_bare_row = table.shape[0] == 1 && layout.first_data_row == layout.first_row;
    if (!is_single_column && !is_bare_row) throw needs_column(layout);
    table.shape = {static_cast<std::int64_t>(table.count())};
    if (rank == 0 && table.count() == 1) table.shape.clear();
  }
  return {table, form_of(text, layout), layout.column_count < layout.width || reader.has_remarks()};
}

void write_table(const Array& array, const TableForm& form, OutputFile& file) {
  const Shape strides = array.strides();
  const std::int64_t rows = array.rank() > 0 ? array.shape[0] : 1;
  const std::int64_t columns = array.rank() > 1 ? array.shape[1] : 1;
  if (form.width != 0 && std::cmp_not_equal(columns, form.width)) {
    throw Failure("-o would destroy the lines above the data of " + file.destination() + ", which head " +
                  std::to_string(form.width) + " columns, not the output's " + std::to_string(columns) +
                  "; write to another file");
  }
  file.write(form.head);
  if (array.count() == 0) return;
  const std::string_view line_end = form.head.ends_with("\r\n") ? "\r\n" : "\n";
  std::string line;
  for (std::int64_t row = 0; row < rows; ++row) {
    line.clear();
    for (std::int64_t column = 0; column < columns; ++column) {
      const std::size_t position = array.rank() > 1 ? row * strides[0] + column * strides[1] : row;
      if (array.type == LW_BOOL || array.type == LW_BIT) {
        line += array.at<bool>(position) ? '1' : '0';
      } else {
        append_element(line, array, position);
      }
      if (column + 1 < columns) line += form.delimiter;
    }
    if (form.decimal != '.') std::ranges::replace(line, '.', form.decimal);
    line += line_end;
    file.write(line);
  }
}

}  // namespace lanewise::cli
