#include "cli/csv/rows.h"

#include <csv.h>

#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

/// Gathers libcsv's cells into rows. An exception waits here until libcsv has returned.
class RowParser {
 public:
  RowParser(char delimiter, std::size_t first_row, const std::function<void(const Row&)>& visit)
      : delimiter_(delimiter), visit_(visit), row_number_(first_row) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser_, delimiter);
    csv_set_blk_size(&parser_, kChunkSize);
  }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;
  ~RowParser() { csv_free(&parser_); }

  void parse(std::string_view text) {
    for (std::size_t start = 0; start < text.size(); start += kChunkSize) {
      const std::string_view chunk = text.substr(start, kChunkSize);
      const bool parsed = csv_parse(&parser_, chunk.data(), chunk.size(), on_cell, on_row_end, this) == chunk.size();
      check(parsed, "a quote is out of place; put the whole cell in quotes, and double those inside it");
    }
    check(csv_fini(&parser_, on_cell, on_row_end, this) == 0, "a quote is never closed");
  }

 private:
  static constexpr std::size_t kChunkSize = 1 << 16;

  static void on_cell(void* bytes, std::size_t size, void* self) {
    auto& parser = *static_cast<RowParser*>(self);
    parser.guarded([&] { parser.add_cell(static_cast<const char*>(bytes), size); });
  }

  static void on_row_end(int terminator, void* self) {
    auto& parser = *static_cast<RowParser*>(self);
    parser.guarded([&] { parser.end_row(terminator); });
  }

  template <class Step>
  void guarded(Step step) {
    if (failure_) return;
    try {
      step();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  /// `bytes` is null for an empty cell without quotes.
  void add_cell(const char* bytes, std::size_t size) {
    if (!bytes && delimiter_ == ' ') return;
    if (bytes) text_.append(bytes, size);
    cell_ends_.push_back(text_.size());
    has_quoted_or_filled_cell_ |= bytes != nullptr;
  }

  void end_row(int terminator) {
    if (!cell_ends_.empty()) carriage_returns_ = 0;
    if (terminator == '\r') {
      ++carriage_returns_;
    } else if (carriage_returns_ > 0) {
      // CR LF ends one row, and so does CR CR LF, which is what text mode on Windows makes of it.
      row_number_ -= std::exchange(carriage_returns_, 0) - 1;
      return;
    }

    // A lone "" is how writers tell a missing value in a single column from a blank row.
    const bool is_blank = cell_ends_.size() <= 1 && !has_quoted_or_filled_cell_;
    if (!is_blank) {
      cells_.clear();
      std::size_t start = 0;
      for (const std::size_t end : cell_ends_) {
        cells_.push_back(without_spaces({text_.data() + start, end - start}));
        start = end;
      }
      visit_({row_number_, cells_});
    }
    ++row_number_;
    text_.clear();
    cell_ends_.clear();
    has_quoted_or_filled_cell_ = false;
  }

  static std::string_view without_spaces(std::string_view cell) {
    while (cell.starts_with(' ')) cell.remove_prefix(1);
    while (cell.ends_with(' ')) cell.remove_suffix(1);
    return cell;
  }

  void check(bool parsed, const char* problem) {
    if (failure_) std::rethrow_exception(failure_);
    if (parsed) return;
    if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
    throw Failure("row " + std::to_string(row_number_) + ", column " + std::to_string(cell_ends_.size() + 1) + ": " +
                  problem);
  }

  csv_parser parser_{};
  char delimiter_;
  const std::function<void(const Row&)>& visit_;
  std::exception_ptr failure_;

  std::size_t row_number_;
  std::size_t carriage_returns_ = 0;  // Since the last cell or line feed.
  std::string text_;
  std::vector<std::size_t> cell_ends_;
  std::vector<std::string_view> cells_;
  bool has_quoted_or_filled_cell_ = false;
};

}  // namespace

void for_each_row(std::string_view text, char delimiter, std::size_t first_row,
                  const std::function<void(const Row&)>& visit) {
  RowParser(delimiter, first_row, visit).parse(text);
}

std::string_view first_rows(std::string_view text, std::size_t count) {
  std::string_view rest = text;
  bool is_quoted = false;
  while (count > 0 && !rest.empty()) {
    if (!is_quoted && consume_line_end(rest)) {
      --count;
    } else {
      if (rest[0] == '"') is_quoted = !is_quoted;
      rest.remove_prefix(1);
    }
  }
  return text.substr(0, text.size() - rest.size());
}

bool consume_line_end(std::string_view& text) {
  return consume(text, "\r\r\n") || consume(text, "\r\n") || consume(text, "\r") || consume(text, "\n");
}

}  // namespace lanewise::cli
