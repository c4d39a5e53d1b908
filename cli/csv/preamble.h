#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::cli {

/// The lines at the top of a file that are no rows, and so need not be valid CSV: blank lines, remarks that start with
/// "# ", and Excel's "sep=;".
struct Preamble {
  explicit Preamble(std::string_view text);

  /// The cells of the last remark, if it has one for each of `width` columns. That is how numpy.savetxt writes a
  /// header.
  std::vector<std::string> column_names(char table_delimiter, std::size_t width) const;

  std::string_view body;  // What follows.
  std::size_t line_count = 0;
  std::vector<std::string_view> remarks;  // Without their marks.
  std::optional<char> delimiter;
};

/// The cells of a remark. None if its quotes are not those of CSV.
std::vector<std::string> split_remark(std::string_view remark, char delimiter);

}  // namespace lanewise::cli
