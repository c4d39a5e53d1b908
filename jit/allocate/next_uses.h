#pragma once

#include <vector>

#include "jit/machine/function.h"

namespace lanewise::jit {

/// Where each value is next used, in the order of the instructions. Most functions evict nothing and never ask, so
/// the index is made on the first question.
class NextUses {
 public:
  explicit NextUses(const Function& function) : function_(function) {}

  /// The first use at or after `position`, or `kNone`.
  std::uint32_t after(Value value, std::uint32_t position);

 private:
  void index_uses();

  const Function& function_;
  std::vector<std::uint32_t> use_starts_;  // By value, in `use_positions_`.
  std::vector<std::uint32_t> use_positions_;
};

}  // namespace lanewise::jit
