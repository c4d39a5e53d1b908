#pragma once

#include "analysis/ranges.h"

namespace lanewise::analysis {

/// By how little and how much an `I64` phi of a loop's header grows in one iteration, if small bounds can be told from
/// constants and types alone. An induction has one step; a cursor that moves with the data has several.
///
///   if x[i] > 0 { count += 1 }        0 to 1
///   at += 1 + i64(length[at])         1 to 256, for a `u8`
std::optional<Interval> growth_of(const ir::Function& function, const ScalarEvolution& evolution, ir::ValueId phi);

/// An invariant that the phi is at most, or else at least, in each iteration that goes round, by one of the tests with
/// which its loop begins. None if there is no such test.
ir::ValueId tested_limit(const ir::Function& function, const ScalarEvolution& evolution, ir::ValueId phi,
                         bool is_upper);

}  // namespace lanewise::analysis
