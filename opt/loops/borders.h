#pragma once

#include <unordered_map>
#include <vector>

#include "opt/loops/windows.h"

namespace lanewise::opt {

/// What stands for some of a loop's values in a part of its range. A test's polynomial is the constant 0 or 1.
using Replacements = std::unordered_map<ir::ValueId, analysis::Polynomial>;

/// A loop's range in three parts. In the *interior*, between the limits, each of the loop's tests of its counter has
/// one outcome, no clamp bites, and no periodic subscript wraps. The *head* and the *tail* know what they can.
struct Borders {
  analysis::LoopId loop;
  std::vector<Limit> limits;
  Replacements head;
  Replacements interior;
  Replacements tail;
  ir::Values assumed_moderate;  // The limits are right only if these are, as `WindowSolver` has it.
};

/// Nothing if the loop has no limits. It needs an `upward_guard`.
std::optional<Borders> find_borders(const analysis::Analyses& analyses, analysis::LoopId loop);

/// Whether the value is of a kind that can give `loop` a limit. This is a quick test.
bool may_mark_border(const analysis::Analyses& analyses, analysis::LoopId loop, ir::ValueId value);

}  // namespace lanewise::opt
