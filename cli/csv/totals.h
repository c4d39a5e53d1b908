#pragma once

#include <cstddef>

#include "cli/csv/rows.h"

namespace lanewise::cli {

/// Looks among a table's rows for one that sums up others, as spreadsheets have, and that would count them twice.
class TotalsWatcher {
 public:
  /// `has_labels` says that the first column is one of text.
  explicit TotalsWatcher(bool has_labels) : all_have_labels_(has_labels) {}

  void watch(const Row& row);
  /// Fails if there was such a row. To be called after the last.
  void check() const;

 private:
  bool all_have_labels_;
  bool has_seen_totals_label_ = false;
  std::size_t row_count_ = 0;
  std::size_t suspect_ = 0;  // The number of a row of totals, unless more data follows it.
  std::size_t subtotal_ = 0;
};

}  // namespace lanewise::cli
