#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lanewise::cli {

/// How a table writes its numbers. Of '.' and ',', the mark that is not the decimal one separates thousands, as do
/// apostrophes and spaces of any kind.
struct Notation {
  char decimal = '.';
  /// Whether thousands are known to be separated. Until they are, "1,234" could as well be a fraction.
  bool groups_thousands = false;

  char separator() const { return decimal == '.' ? ',' : '.'; }

  bool reads(std::string_view cell) const;
  /// Whether `cell` reads as a number in both notations, with different values, and nothing settles which.
  bool is_ambiguous(std::string_view cell) const;
  /// `cell` with a decimal point and no separators, in `scratch`; nothing if a separator is misplaced.
  std::optional<std::string_view> to_plain(std::string_view cell, std::string& scratch) const;
};

/// The notation that `cell` proves, by being a number in that one alone.
std::optional<Notation> proven_notation(std::string_view cell);

}  // namespace lanewise::cli
