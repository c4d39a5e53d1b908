#pragma once

#include <vector>

#include "ir/function.h"

namespace lanewise::opt {

/// A function of an integer, the *key*, that is constant but for a few steps. Keys lie on a circle, since they wrap.
/// The longest stretch of it gives the *usual* value, and the others are counted from where that one ends:
///
///     key      ... 47 | 48 ... 57 | 58 ... 64 | 65 ... 70 | 71 ...
///     value         0 |     1     |     0     |     1     | 0           first 48, span 23, usual 0
class StepFunction {
 public:
  /// The value from this key, taken without a sign, up to the next step's.
  struct Step {
    std::uint64_t key;
    std::int64_t value;
  };
  /// Keys whose value is not the usual one, by their distance from `first`.
  struct Run {
    std::uint64_t start;
    std::uint64_t length;
    std::int64_t value;
  };

  /// The steps are in order.
  StepFunction(ir::Type key_type, std::span<const Step> steps);

  /// Whether all the runs have one value, so that they are a set.
  bool is_set() const;

  ir::Type key_type;
  std::int64_t usual = 0;
  std::uint64_t first = 0;
  std::uint64_t span = 0;
  std::vector<Run> runs;
};

}  // namespace lanewise::opt
