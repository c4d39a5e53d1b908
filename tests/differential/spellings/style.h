#pragma once

#include <algorithm>

#include "differential/spellings/algorithm.h"

namespace lanewise::spellings {

/// A departure from the plainest spelling. The ways in one group exclude each other.
enum class Way : std::uint8_t {
  // The loop.
  While,
  UntilEqual,
  FromOne,
  CountingWhatIsLeft,
  Downwards,
  NarrowCounter,
  Unrolled,
  InBlocks,
  // Conditional work.
  Ternary,
  Continue,
  NestedIfs,
  ElseArm,
  Flag,
  TimesBool,
  // Leaving a search.
  ExitFlag,
  // Carried values.
  InScratch,
  InOutput,
  // Each of these is a group of its own.
  EagerConnectives,
  UnsetAtFirst,
  Powers,
  ExtremaByTests,
  NamedOperands,
  Cursors,
  Shifts,
  RowViews,
};

struct Style {
  std::vector<Way> ways;

  bool has(Way way) const { return std::ranges::count(ways, way) != 0; }
};

/// One that keeps the meaning of the algorithm.
Style choose_style(const Algorithm& algorithm, std::uint64_t seed);

Text describe(const Style& style);

}  // namespace lanewise::spellings
