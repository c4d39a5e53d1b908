#include "cli/csv/notation.h"

#include "cli/arrays/number.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

/// Whether the separators in `whole`, a number's part before the decimal mark, stand every three digits.
bool is_well_grouped(std::string_view whole, char separator) {
  while (whole.size() > 4 && whole[whole.size() - 4] == separator) {
    if (!std::ranges::all_of(whole.substr(whole.size() - 3), is_digit)) return false;
    whole.remove_suffix(4);
  }
  const auto leading = std::ranges::find_if(whole, is_digit);
  const std::string_view digits(leading, whole.end());
  return whole.find(separator) == std::string_view::npos && !digits.empty() && digits.size() <= 3 && digits[0] != '0';
}

bool reads_in(Notation notation, std::string_view cell) {
  std::string scratch;
  const std::optional<std::string_view> plain = notation.to_plain(cell, scratch);
  return plain && is_number(*plain);
}

}  // namespace

bool Notation::is_ambiguous(std::string_view cell) const {
  if (groups_thousands || cell.find(separator()) == std::string_view::npos) return false;
  return reads_in({'.'}, cell) && reads_in({','}, cell);
}

std::optional<std::string_view> Notation::to_plain(std::string_view cell, std::string& scratch) const {
  const std::size_t last_separator = cell.rfind(separator());
  if (last_separator != std::string_view::npos) {
    const std::string_view whole = cell.substr(0, cell.find(decimal));
    if (last_separator > whole.size() || !is_well_grouped(whole, separator())) return std::nullopt;
  }
  scratch = cell;
  std::erase(scratch, separator());
  std::ranges::replace(scratch, decimal, '.');
  return scratch;
}

std::optional<Notation> proven_notation(std::string_view cell) {
  const bool with_point = reads_in({'.'}, cell);
  if (with_point == reads_in({','}, cell)) return std::nullopt;
  Notation notation = {with_point ? '.' : ','};
  notation.groups_thousands = cell.find(notation.separator()) != std::string_view::npos;
  return notation;
}

}  // namespace lanewise::cli
