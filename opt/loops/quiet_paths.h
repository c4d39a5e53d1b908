#pragma once

#include <vector>

#include "opt/copier.h"

namespace lanewise::opt {

/// The ways through a loop's body on which least happens: each variable stays as it is, takes a constant step or is set
/// afresh, and whatever is stored comes after the last branch. An iteration that leaves them has an *event*.
///
///   if d[i] < best[k - 1] { insert d[i] }                     quiet where the test fails
///   if c < 128 { out[o] = c;  o += 1 } else { .. }            quiet where it holds
struct QuietPaths {
  LoopId loop;
  std::vector<Edge> edges;
};

/// Nothing if there are none, if there are no others, or if vectors would not run them well.
std::optional<QuietPaths> find_quiet_paths(const analysis::Analyses& analyses, LoopId loop);

}  // namespace lanewise::opt
