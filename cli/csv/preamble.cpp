#include "cli/csv/preamble.h"

#include "cli/csv/rows.h"
#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {

Preamble::Preamble(std::string_view text) : body(without_byte_order_mark(text)) {
  while (!body.empty()) {
    const std::string_view whole_line = body.substr(0, body.find_first_of("\r\n"));
    std::string_view line = trim(whole_line);
    if (consume(line, "# ")) {
      remarks.push_back(line);
    } else if (whole_line.size() == 5 && whole_line.starts_with("sep=")) {
      delimiter = whole_line.back();
    } else if (!line.empty() && line != "#") {
      return;
    }
    body.remove_prefix(whole_line.size());
    consume_line_end(body);
    ++line_count;
  }
}

std::vector<std::string> Preamble::column_names(char table_delimiter, std::size_t width) const {
  if (remarks.empty()) return {};
  // savetxt leaves the header's delimiter to its caller, who often types another than the table's.
  for (const char candidate : {table_delimiter, ',', '\t', ' '}) {
    std::vector<std::string> names = split_remark(remarks.back(), candidate);
    if (candidate == ' ' && std::ranges::any_of(names, [](const auto& name) { return name.ends_with(','); })) continue;
    if (names.size() == width || (width == 0 && names.size() > 1)) return names;
  }
  return width == 0 ? std::vector{std::string(remarks.back())} : std::vector<std::string>();
}

std::vector<std::string> split_remark(std::string_view remark, char delimiter) {
  std::vector<std::string> cells;
  try {
    for_each_row(remark, delimiter, 1, [&](const Row& row) { cells.assign(row.cells.begin(), row.cells.end()); });
  } catch (const Failure&) {
    return {};
  }
  return cells;
}

}  // namespace lanewise::cli
