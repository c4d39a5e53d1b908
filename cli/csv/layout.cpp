#include "cli/csv/layout.h"

#include <charconv>
#include <clocale>
#include <cwchar>
#include <cwctype>
#include <map>

#include "cli/arrays/number.h"
#include "cli/csv/rows.h"
#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

struct SampleRow {
  std::size_t number;
  std::size_t cell_count;
  std::vector<std::string> cells;  // Without the empty ones at the end.
};

using Sample = std::vector<SampleRow>;

/// The rows of about the first 16 KB, and at least the first few lines however long they are.
Sample take_sample(std::string_view text, char delimiter) {
  std::size_t end = 1 << 14;
  for (int line = 0; line < 8 && end < text.size(); ++line) end = text.find_first_of("\r\n", end + 1);
  Sample sample;
  try {
    for_each_row(text.substr(0, end), delimiter, [&](const Row& row) {
      const auto filled = row.cells.first(std::max<std::size_t>(row.width(), 1));
      sample.push_back({row.number, row.cells.size(), {filled.begin(), filled.end()}});
    });
  } catch (const Failure&) {
    return sample;  // The wrong delimiter, or a cut inside quotes. Reading the whole file reports real faults.
  }
  return sample;
}

struct Majority {
  std::size_t value = 0;
  std::size_t votes = 0;
};

/// The commonest measure among the rows. Later rows win ties, since titles come first.
template <class Measure>
Majority commonest(const Sample& sample, Measure measure) {
  std::map<std::size_t, std::size_t> votes;
  Majority majority;
  for (const SampleRow& row : sample) {
    const std::size_t value = measure(row);
    if (++votes[value] >= majority.votes) majority = {value, votes[value]};
  }
  return majority;
}

/// The delimiter that splits the most rows alike. The comma loses ties, since it may be a decimal mark.
char find_delimiter(std::string_view text, std::optional<char> decimal) {
  const bool commas_may_delimit = decimal != ',' || text.find('"') != std::string_view::npos;
  char best = commas_may_delimit ? ',' : ';';
  std::size_t best_votes = 0;
  for (const char candidate : {'\t', ';', '|', ',', ' '}) {
    if (candidate == ',' && !commas_may_delimit) continue;
    if (candidate == ' ' && best_votes > 0) continue;
    const Majority cells = commonest(take_sample(text, candidate), [](const SampleRow& row) { return row.cell_count; });
    if (cells.value > 1 && cells.votes > best_votes) {
      best = candidate;
      best_votes = cells.votes;
    }
  }
  return best;
}

/// Whether a cell is meant as a value, even a bad or a missing one, rather than as a name.
bool looks_like_data(std::string_view cell) {
  for (const std::string_view missing : {"", "-", "?", "NA", "N/A", "#N/A", "null", "None"}) {
    if (equal_ignoring_case(cell, missing)) return true;
  }
  const bool is_spreadsheet_error = cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'));
  const std::string_view bare = trim(cell, "+-.,($<>~' ");
  return is_number(cell) || is_spreadsheet_error || (!bare.empty() && is_digit(bare[0]));
}

bool is_title(const Sample& sample, std::size_t index, std::size_t width) {
  const SampleRow& row = sample[index];
  const std::string& first = row.cells[0];
  if (row.cells.size() < width) return !is_number(first) && !proven_notation(first) && !first.empty();
  if (index + 1 == sample.size() || looks_like_data(first)) return false;

  // As wide as the table, it could be the header above a bad cell, unless something sets it apart.
  const SampleRow& next = sample[index + 1];
  const bool is_phrase = width == 1 && first.find(' ') != std::string::npos;
  const bool stands_apart = is_phrase || first.starts_with('#') || next.number > row.number + 1;
  return stands_apart && !std::ranges::all_of(next.cells, looks_like_data);
}

std::wstring fold_case(const std::string& name) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  std::wstring wide(name.size(), L'\0');
  const std::size_t length = std::mbstowcs(wide.data(), name.c_str(), wide.size());
  wide.resize(length <= wide.size() ? length : 0);
  for (wchar_t& letter : wide) letter = static_cast<wchar_t>(std::towlower(letter));
  uselocale(previous);
  return wide;
}

std::vector<std::string> names_in(const SampleRow& row) {
  std::vector<std::string> names = row.cells;
  if (names[0].starts_with("# ")) names[0].erase(0, 2);  // As numpy.savetxt writes a header.
  return names;
}

/// An exact match wins over one that differs in case.
std::optional<std::size_t> find_name(const std::vector<std::string>& names, const std::string& wanted) {
  const std::wstring folded = fold_case(wanted);
  for (const bool exactly : {true, false}) {
    const auto matches = [&](const std::string& name) {
      return exactly ? name == wanted : !folded.empty() && fold_case(name) == folded;
    };
    const auto count = std::ranges::count_if(names, matches);
    if (count > 1) {
      throw Failure("several columns are named " + quote(wanted) + "; choose one by its position, counting from 1");
    }
    if (count == 1) return std::ranges::find_if(names, matches) - names.begin();
  }
  return std::nullopt;
}

void set_header(Layout& layout, const SampleRow& row) {
  layout.names = names_in(row);
  layout.width = layout.names.size();
  layout.first_data_row = row.number + 1;
}

bool find_named_column(Layout& layout, const Sample& sample, const std::string& name) {
  for (const SampleRow& row : sample) {
    if (row.cells.size() < layout.width) continue;
    const bool is_data = std::ranges::all_of(row.cells, is_number);
    if (is_data) return false;
    layout.column = find_name(names_in(row), name);
    if (!layout.column) continue;
    set_header(layout, row);
    return true;
  }
  return false;
}

/// Skips titles, and takes the next row as the header if it holds names where the numbers will be.
void find_first_data_row(Layout& layout, const Sample& sample) {
  std::size_t index = 0;
  while (index < sample.size() && is_title(sample, index, layout.width)) ++index;
  if (index == sample.size()) return;

  const SampleRow& row = sample[index];
  layout.first_data_row = row.number;
  bool has_name = false;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (!layout.reads(column) || row.cells[column].empty()) continue;
    if (looks_like_data(row.cells[column])) return;
    has_name = true;
  }
  if (has_name) set_header(layout, row);
}

/// The columns to be read have the first say, then the others, then the convention that goes with the delimiter.
Notation find_notation(const Layout& layout, const Sample& sample) {
  for (const bool all_columns : {false, true}) {
    std::optional<Notation> found;
    for (const SampleRow& row : sample) {
      if (row.number < layout.first_data_row) continue;
      for (std::size_t column = 0; column < row.cells.size(); ++column) {
        if (!all_columns && !layout.reads(column)) continue;
        const std::optional<Notation> proven = proven_notation(row.cells[column]);
        if (!proven) continue;
        if (!found) found = proven;
        found->groups_thousands |= proven->groups_thousands && proven->decimal == found->decimal;
      }
    }
    if (found) return *found;
  }
  return {layout.delimiter == ';' ? ',' : '.'};
}

Failure missing_column(const Layout& layout, std::string_view column) {
  const std::string problem = "there is no column " + quote(column);
  if (!layout.names.empty()) return Failure(problem + "; the columns are " + list_names(layout.names));
  const bool may_be_fractions = layout.delimiter == ',' && layout.width == 2;
  return Failure(problem + ", as the table has no header; choose one by its position, from 1 to " +
                 std::to_string(layout.width) +
                 (may_be_fractions ? ", or pass --decimal comma if the commas are decimal marks" : ""));
}

}  // namespace

Layout find_layout(std::string_view text, std::string_view column, std::optional<char> decimal) {
  Layout layout = {.delimiter = find_delimiter(text, decimal)};
  const Sample sample = take_sample(text, layout.delimiter);
  layout.width = commonest(sample, [](const SampleRow& row) { return row.cells.size(); }).value;

  if (column.empty()) {
    find_first_data_row(layout, sample);
  } else if (!find_named_column(layout, sample, std::string(trim(column)))) {
    std::size_t position = 0;
    if (std::ranges::all_of(column, is_digit)) std::from_chars(column.data(), column.data() + column.size(), position);
    if (position > 0) layout.column = position - 1;
    find_first_data_row(layout, sample);
    if (position == 0 || position > layout.width) {
      for_each_row(text, layout.delimiter, [](const Row&) {});  // Bad quoting may have hidden the header.
      throw missing_column(layout, column);
    }
  }
  layout.notation = decimal ? Notation{*decimal, true} : find_notation(layout, sample);
  return layout;
}

std::string list_names(const std::vector<std::string>& names) {
  constexpr std::size_t kMostShown = 20;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < std::min(names.size(), kMostShown); ++i) shown.push_back(quote(names[i]));
  return join(shown) + (names.size() > kMostShown ? ", ..." : "");
}

}  // namespace lanewise::cli
