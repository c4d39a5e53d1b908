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
  return whole.find(separator) == std::string_view::npos && !digits.empty() && digits.size() <= 3 &&
         std::ranges::all_of(digits, is_digit) && digits[0] != '0';
}

bool may_be_blank(char byte) { return byte == ' ' || byte == '\'' || (byte & 0x80) != 0; }

/// Spells the no-break and thin spaces, and apostrophes, as plain spaces.
std::string respell_blanks(std::string_view cell) {
  constexpr std::string_view kBlanks[] = {"\u00A0", "\u202F", "\u2009", "\u2007", "'", "\u2019"};
  std::string respelled;
  while (!cell.empty()) {
    if (std::ranges::any_of(kBlanks, [&](std::string_view blank) { return consume(cell, blank); })) {
      respelled += ' ';
    } else {
      respelled += cell[0];
      cell.remove_prefix(1);
    }
  }
  return respelled;
}

}  // namespace

bool Notation::reads(std::string_view cell) const {
  std::string scratch;
  const std::optional<std::string_view> plain = to_plain(cell, scratch);
  return plain && is_number(*plain);
}

bool Notation::is_ambiguous(std::string_view cell) const {
  if (groups_thousands || cell.find(separator()) == std::string_view::npos) return false;
  return Notation{'.'}.reads(cell) && Notation{','}.reads(cell);
}

std::optional<std::string_view> Notation::to_plain(std::string_view cell, std::string& scratch) const {
  scratch = cell;
  char grouping = separator();
  if (std::ranges::any_of(cell, may_be_blank)) {
    scratch = trim(respell_blanks(cell), " ");
    if (scratch.find(' ') != std::string::npos) grouping = ' ';
  }
  const std::size_t last_separator = scratch.rfind(grouping);
  if (last_separator != std::string::npos) {
    const std::string_view whole = std::string_view(scratch).substr(0, scratch.find(decimal));
    if (last_separator > whole.size() || !is_well_grouped(whole, grouping)) return std::nullopt;
    if (grouping == ' ' && scratch.find(separator()) != std::string::npos) return std::nullopt;
    std::erase(scratch, grouping);
  }
  std::ranges::replace(scratch, decimal, '.');
  return scratch;
}

std::optional<Notation> proven_notation(std::string_view cell) {
  const bool with_point = Notation{'.'}.reads(cell);
  if (with_point == Notation{','}.reads(cell)) return std::nullopt;
  Notation notation = {with_point ? '.' : ','};
  notation.groups_thousands = cell.find(notation.separator()) != std::string_view::npos;
  return notation;
}

}  // namespace lanewise::cli
