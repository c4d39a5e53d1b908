#pragma once

#include <optional>

namespace lanewise::cli {

/// The delimiter of a table that has one column.
constexpr char kNoDelimiter = '\0';

/// What the user has said of the tables. The files must show the rest.
struct TableOptions {
  std::optional<char> delimiter;
  std::optional<char> decimal;
  std::optional<bool> has_header;
  bool missing_is_nan = false;
};

}  // namespace lanewise::cli
