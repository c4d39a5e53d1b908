// A file is read from the top as these parts, each of them optional:
//
//   # remarks           preamble.h; the last may name the columns
//   Titles              rows that do not fit the table's width, or that a blank row parts from a header
//   item,price          the top row: the first that fits. header.h says whether it is a header, data or unclear
//   tea,4.5             data, to the end of the file
//
// A row is passed over only if it cannot be data. Any other doubtful row is either asked about here, or left in the
// data, where the reader reports what is wrong with it.
#include "cli/csv/layout.h"

#include <charconv>

#include "cli/csv/cells.h"
#include "cli/csv/header.h"
#include "cli/csv/names.h"
#include "cli/csv/preamble.h"
#include "cli/csv/rows.h"
#include "cli/csv/sample.h"
#include "cli/csv/split_numbers.h"
#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

/// "3" or "#3". Nothing for a name.
std::optional<std::size_t> position_in(std::string_view column) {
  consume(column, "#");
  if (column.empty() || !std::ranges::all_of(column, is_digit)) return std::nullopt;
  std::size_t position = 0;
  std::from_chars(column.data(), column.data() + column.size(), position);
  return position;
}

std::string row_called(const SampleRow& row) { return "row " + std::to_string(row.number); }

class LayoutFinder {
 public:
  LayoutFinder(const Preamble& preamble, std::string_view column, const TableOptions& options)
      : preamble_(preamble),
        options_(options),
        sample_(take_sample(preamble.body, preamble.line_count + 1, options)),
        rows_(sample_.rows),
        top_(find_top_row(sample_)),
        column_(trim(column)),
        remark_names_(top_.index == 0 ? preamble.column_names(sample_.delimiter, sample_.width)
                                      : std::vector<std::string>()),
        layout_{.body = preamble.body,
                .first_row = preamble.line_count + 1,
                .delimiter = sample_.delimiter,
                .width = sample_.width} {}

  /// Whether the rows may each be one number, which its own commas or spaces have split: "1,5" or "1 250".
  bool may_be_one_column() const {
    if (options_.delimiter || sample_.width < 2) return false;
    const bool has_header = top_.kind == RowKind::header;
    const SampleRows data = rows_below_header();
    if (data.empty() || remark_names_.size() > 1) return false;
    if (sample_.delimiter == ' ') {
      if (has_header && (sample_.starts_with_quote(top_row()) || index_among(top_row().cells))) return false;
    } else {
      // Whole numbers between commas are a matrix, unless a line above may be their header or they are written oddly.
      const bool may_have_header = top_.index > 0 && options_.has_header != false;
      if (sample_.delimiter != ',' || has_header) return false;
      if (!may_have_header && std::ranges::none_of(data, has_piece_of_number)) return false;
    }
    return read_as_single_numbers(sample_, data, options_.decimal);
  }

  char delimiter() const { return sample_.delimiter; }

  Failure ask_about_delimiter() const {
    const SampleRows data = rows_below_header();
    const bool is_comma = sample_.delimiter == ',';
    return Failure(row_called(data[0]) + ": " + quote(join(data[0].cells, {&sample_.delimiter, 1})) +
                   " may be one number or several; pass " +
                   (is_comma ? "--decimal comma or --delimiter none for one, or --delimiter comma"
                             : "--delimiter none for one, or --delimiter space") +
                   " for several");
  }

  Layout find() {
    const SampleRows table = sample_.from(top_.index);
    const auto starts_with_gap = [](const SampleRow& row) { return is_missing(row.cells[0]); };
    layout_.starts_with_text = !is_numeric_column(table, 0) && !std::ranges::all_of(table, starts_with_gap);
    find_header();
    choose_columns();
    layout_.notation = options_.decimal ? Notation{*options_.decimal, true} : find_notation();
    return layout_;
  }

 private:
  const SampleRow& top_row() const { return rows_[top_.index]; }
  SampleRows rows_below_header() const { return sample_.from(top_.index + (top_.kind == RowKind::header ? 1 : 0)); }

  /// The row that does not fit, right above the top row.
  const SampleRow* row_above_top() const {
    return top_.index > top_.first_misfit && !sample_.has_gap_before(top_.index) ? &rows_[top_.index - 1] : nullptr;
  }

  /// Where the chosen column is among these names. A position that the table has is never taken for a name.
  std::optional<std::size_t> index_among(const std::vector<std::string>& names) const {
    const std::size_t position = position_in(column_).value_or(0);
    const bool is_position = position >= 1 && position <= sample_.width && !column_.starts_with('#');
    if (column_.empty() || is_position) return std::nullopt;
    return find_name(names, column_);
  }

  void find_header() {
    if (rows_.empty()) return take_remark_as_header();
    if (options_.has_header != false) {
      if (has_row_names()) return take_header_of_row_names();
      if (const SampleRow* row = row_with_chosen_name()) return take_header(*row);
      if (top_.kind == RowKind::header) return take_header(top_row());
    }
    const bool remark_is_header = index_among(remark_names_) || (top_.kind == RowKind::data && !remark_names_.empty());
    if (options_.has_header == true && !remark_is_header) {
      return take_header(top_.kind == RowKind::data && row_above_top() ? *row_above_top() : top_row());
    }
    layout_.first_data_row = first_data_row().number;
    if (!options_.has_header && !index_among(remark_names_)) check_that_there_is_no_header();
    layout_.names = remark_names_;
  }

  void take_header(const SampleRow& row) {
    layout_.names = row.cells;
    layout_.width = row.cells.size();
    layout_.first_data_row = row.number + 1;
  }

  void take_remark_as_header() {
    if (std::ranges::any_of(preamble_.remarks, is_value)) throw Failure(std::string(kMarkedRows));
    layout_.names = remark_names_;
    layout_.width = remark_names_.size();
  }

  /// R's write.table starts each row with its name, for which the header has no cell.
  bool has_row_names() const {
    const SampleRow* header = row_above_top();
    if (!header || header->cell_count + 1 != sample_.width || top_.kind == RowKind::header) return false;
    const SampleRows data = sample_.from(top_.index);
    if (sample_.starts_with_quote(*header) && sample_.starts_with_quote(data[0])) {
      return are_numbered(data) || !have_split_column(sample_, data);
    }
    const bool is_stated = options_.has_header == true || index_among(header->cells);
    const bool has_labels = are_numbered(data) || !is_numeric_column(data, 0);
    const bool has_blank_delimiter = sample_.delimiter == ' ' || sample_.delimiter == '\t';
    return is_stated && has_labels && has_blank_delimiter && !have_split_column(sample_, data);
  }

  void take_header_of_row_names() {
    take_header(*row_above_top());
    layout_.names.insert(layout_.names.begin(), "");
    layout_.names.resize(sample_.width);
    layout_.width = sample_.width;
    header_is_short_ = true;
  }

  /// A name shows where the header is, under titles of any shape. But a cell of the data is no name.
  const SampleRow* row_with_chosen_name() const {
    const bool may_be_number = top_.kind != RowKind::data || options_.has_header == true;
    const bool is_number = is_numeric(column_) || position_in(column_);
    if ((may_be_number || !is_number) && index_among(top_row().cells)) return &top_row();

    bool follows_data = false;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const SampleRow& row = rows_[index];
      if (sample_.has_gap_before(index)) follows_data = false;
      const bool is_whole = row.cells.size() >= sample_.width;
      if (is_whole && !follows_data && !row.has_number() && index_among(row.cells)) return &row;
      follows_data = follows_data || (is_whole && row.has_number());
    }
    return nullptr;
  }

  /// With no header to end the titles, a row that does not fit may as well be data that lacks some cells.
  const SampleRow& first_data_row() const {
    const bool is_set_apart = sample_.has_gap_before(top_.index) && !sample_.has_gap_before(top_.index + 1);
    for (std::size_t index = top_.first_misfit; index < top_.index; ++index) {
      const SampleRow& row = rows_[index];
      const bool cannot_be_data = !layout_.starts_with_text || (is_set_apart && !row.has_number());
      if (!is_name(row.cells[0]) || !cannot_be_data) return row;
    }
    return top_row();
  }

  void check_that_there_is_no_header() const {
    if (top_.kind == RowKind::unclear) {
      throw Failure(row_called(top_row()) + " (" + quote(join(top_row().cells)) +
                    ") may be a header or data; pass --header yes or --header no");
    }
    if (const SampleRow* row = row_above_top(); row && is_name(row->cells[0])) {
      const bool has_cells = row->cells.size() > 1 && sample_.delimiter != ' ';
      const bool may_head_row_names = row->cell_count + 1 == sample_.width && are_numbered(sample_.from(top_.index));
      if (has_cells || may_head_row_names || index_among(row->cells)) {
        throw Failure(row_called(*row) + " may be a title, or a header that does not match the " +
                      std::to_string(sample_.width) + " cells of " + row_called(top_row()) +
                      "; give each column a name, or pass --header no");
      }
    }
    if (!layout_.starts_with_text) return;
    for (const std::string_view remark : preamble_.remarks) {
      const std::vector<std::string> cells = split_remark(remark, sample_.delimiter);
      if (cells.size() == sample_.width && std::ranges::any_of(cells, is_numeric)) {
        throw Failure(std::string(kMarkedRows));
      }
    }
  }

  void choose_columns() {
    if (column_.empty()) {
      const bool has_row_labels = layout_.names.size() > 1 && layout_.names[0].empty();
      layout_.first_column = has_row_labels ? 1 : 0;
      layout_.column_count = layout_.width - layout_.first_column;
    } else {
      const std::optional<std::size_t> named = index_among(layout_.names);
      layout_.first_column = named ? *named : column_at_position();
      layout_.column_count = 1;
    }
  }

  std::size_t column_at_position() const {
    const std::size_t position = position_in(column_).value_or(0);
    if (position == 0 || position > layout_.width) throw missing_column();
    if (column_.starts_with('#')) return position - 1;
    if (header_is_short_) {
      throw Failure("a position may or may not count the row names; choose the column by name, from " +
                    quote_all(layout_.names));
    }
    const std::size_t named = find_name(layout_.names, column_).value_or(position - 1) + 1;
    if (named != position) {
      throw Failure(quote(column_) + " is both a position and a name; write :#" + column_ + " for the position, or :#" +
                    std::to_string(named) + " for the column of that name");
    }
    return position - 1;
  }

  Failure missing_column() const {
    // Bad quoting may have hidden the header.
    for_each_row(layout_.body, layout_.delimiter, layout_.first_row, [](const Row&) {});
    const std::string problem = "there is no column " + quote(column_);
    if (!layout_.names.empty()) return Failure(problem + "; the columns are " + quote_all(layout_.names));
    if (rows_.empty()) return Failure(problem + ", as the table is empty");
    return Failure(problem + ", as the table has no header; choose one by its position, from 1 to " +
                   std::to_string(layout_.width) + ", or pass --header yes if " + row_called(top_row()) + " is one");
  }

  /// The columns to be read have the first say, then the others, then the convention that goes with the delimiter.
  Notation find_notation() const {
    for (const bool all_columns : {false, true}) {
      std::optional<Notation> found;
      for (const SampleRow& row : rows_) {
        if (row.number < layout_.first_data_row) continue;
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
          if (!all_columns && !layout_.reads(column)) continue;
          const std::optional<Notation> proven = proven_notation(row.cells[column]);
          if (!proven) continue;
          if (!found) found = proven;
          found->groups_thousands |= proven->groups_thousands && proven->decimal == found->decimal;
        }
      }
      if (found) return *found;
    }
    return {layout_.delimiter == ';' ? ',' : '.'};
  }

  static constexpr std::string_view kMarkedRows =
      "the first rows start with '# ' like remarks, but hold numbers like data; remove either the marks or the rows";

  const Preamble& preamble_;
  const TableOptions& options_;
  const Sample sample_;
  const SampleRows rows_;
  const TopRow top_;
  const std::string column_;
  const std::vector<std::string> remark_names_;
  Layout layout_;

  bool header_is_short_ = false;
};

}  // namespace

Layout find_layout(std::string_view text, std::string_view column, TableOptions options) {
  const Preamble preamble(text);
  if (!options.delimiter) options.delimiter = preamble.delimiter;
  LayoutFinder finder(preamble, column, options);
  if (!finder.may_be_one_column()) return finder.find();
  if (options.decimal != ',' || finder.delimiter() != ',') throw finder.ask_about_delimiter();
  options.delimiter = kNoDelimiter;
  return LayoutFinder(preamble, column, options).find();
}

}  // namespace lanewise::cli
