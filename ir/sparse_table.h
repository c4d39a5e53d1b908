#pragma once

#include <bit>
#include <vector>

#include "ir/table.h"

namespace lanewise::ir {

/// A `Table` whose rows come into being a page at a time, when they are written. It is for facts about one loop that
/// are keyed by the ids of its whole function, where a full table for each loop would take quadratic time.
/// Rows keep their addresses.
template <class Id, class Row>
class SparseTable {
 public:
  explicit SparseTable(std::size_t size, const Row& blank = Row{}) : blank_(blank), pages_(size / kRows + 1) {}

  Row& operator[](Id id) {
    Row*& page = pages_[index_of(id) / kRows];
    if (page == nullptr) [[unlikely]] {
      page = owned_.emplace_back(kRows, blank_).data();
    }
    return page[index_of(id) % kRows];
  }
  const Row& operator[](Id id) const {
    const Row* page = pages_[index_of(id) / kRows];
    return page != nullptr ? page[index_of(id) % kRows] : blank_;
  }

  SparseTable(const SparseTable&) = delete;
  SparseTable& operator=(const SparseTable&) = delete;

 private:
  static constexpr std::size_t kPageBytes = 2048;
  static constexpr std::size_t kRows = std::bit_floor(kPageBytes / sizeof(Row));

  Row blank_;
  std::vector<Row*> pages_;
  std::vector<std::vector<Row>> owned_;
};

}  // namespace lanewise::ir
