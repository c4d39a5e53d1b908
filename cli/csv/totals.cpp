#include "cli/csv/totals.h"

#include <algorithm>
#include <utility>

#include "cli/csv/cells.h"
#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

constexpr std::string_view kTotals[] = {"total",          "totals", "grand total", "sum",    "summe", "gesamt",
                                        "gesamtergebnis", "somme",  "totale",      "totaal", "summa", "razem",
                                        "Итого",          "合計",   "合计",        "总计"};
constexpr std::string_view kSubtotals[] = {"subtotal", "zwischensumme", "sous-total"};
constexpr std::string_view kStatistics[] = {"average", "mean", "median", "min", "max", "count"};

bool is_one_of(std::string_view cell, std::span<const std::string_view> labels) {
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return std::ranges::any_of(labels, [&](std::string_view label) { return equal_ignoring_case(cell, label); });
}

bool mentions_totals(std::string_view cell) {
  if (cell.empty() || is_digit(cell[0])) return false;
  return is_one_of(cell, kTotals) || is_one_of(cell, kSubtotals) || equal_ignoring_case(cell.substr(0, 6), "total ");
}

}  // namespace

void TotalsWatcher::watch(const Row& row) {
  const bool is_statistic = suspect_ != 0 && is_one_of(row.cells[0], kStatistics);
  if (!is_statistic) suspect_ = 0;

  ++row_count_;
  if (row.cells[0].empty() && std::exchange(all_have_labels_, false) && row_count_ > 2) {
    if (std::ranges::none_of(row.cells, is_name)) suspect_ = row.number;
  }

  const auto label = std::ranges::find_if(row.cells, mentions_totals);
  if (label == row.cells.end()) return;
  const bool leads = std::all_of(row.cells.begin(), label, is_missing);
  if (leads && subtotal_ == 0 && is_one_of(*label, kSubtotals)) subtotal_ = row.number;
  // A label that earlier rows have too is a category, unless it leads its row.
  if (!std::exchange(has_seen_totals_label_, true) || (leads && is_one_of(*label, kTotals))) suspect_ = row.number;
}

void TotalsWatcher::check() const {
  const std::size_t row = subtotal_ != 0 ? subtotal_ : suspect_;
  if (row == 0) return;
  throw Failure("row " + std::to_string(row) + " looks like a row of totals; remove it, or give it another label");
}

}  // namespace lanewise::cli
