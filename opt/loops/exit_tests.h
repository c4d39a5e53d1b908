#pragma once

#include "analysis/analyses.h"

namespace lanewise::opt {

/// A loop's header test that amounts to `counter < end`, or `counter > end` if it steps down, for an `I64` counter:
///
///   left != 0       left > 0       if it starts at 0 or more
///   i + 4 <= n      i < n - 3      if neither sum overflows
///   i64(k) < n      i < n          where i is k as an `I64`, if n is at most the greatest k
struct ExitTest {
  analysis::LoopId loop;
  ir::ValueId counter;
  std::int64_t step;
  bool is_signed;  // How the counter is extended, and a bound that is as narrow.
  ir::ValueId bound;
  std::int64_t offset;   // Of the end from the bound.
  ir::Values wide_uses;  // Of a narrow counter: see wide_uses.h.

  // What it takes.
  analysis::Interval starts;
  analysis::Interval bounds;
  bool must_not_start_past_end;
};

/// Nothing if the test is not of that kind, or if it is written so already.
std::optional<ExitTest> find_unusual_exit_test(const analysis::Analyses& analyses, analysis::LoopId loop);

}  // namespace lanewise::opt
