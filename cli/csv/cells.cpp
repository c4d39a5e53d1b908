#include "cli/csv/cells.h"

#include "cli/csv/notation.h"
#include "cli/io/text.h"

namespace lanewise::cli {

bool is_missing(std::string_view cell) {
  constexpr std::string_view kSpellings[] = {"", "NA", "N/A", "#N/A", "<NA>", "null", "None", "\\N"};
  return std::ranges::any_of(kSpellings, [&](std::string_view each) { return equal_ignoring_case(cell, each); });
}

bool is_numeric(std::string_view cell) { return Notation{'.'}.reads(cell) || Notation{','}.reads(cell); }

bool is_value(std::string_view cell) {
  if (cell.empty()) return false;
  if (cell == "-" || cell == "--" || cell == "?") return true;  // Not missing, since a dash may as well be zero.
  const bool is_spreadsheet_error = cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'));
  std::string_view bare = cell;
  for (const std::string_view mark : {"\u2212", "\u20AC", "\u00A3", "\u00A5"}) consume(bare, mark);
  bare = trim(bare, "+-.,($<>~#' ");
  return is_missing(cell) || is_spreadsheet_error || (!bare.empty() && is_digit(bare[0])) || is_numeric(cell);
}

}  // namespace lanewise::cli
