#pragma once

#include <string>
#include <vector>

#include "ir/function.h"
#include "opt/threads/sharing.h"

namespace lanewise::vplan {

enum class RegionId : std::uint32_t { top = 0, none = ~0U };

enum class RegionKind : std::uint8_t {
  Top,
  Loop,       // Holds one cycle.
  Replicate,  // Runs scalar code once for each active lane.
};

/// Blocks that are entered only at `entry` and left only from `exit`. Seen from outside it is one node, so within
/// it the entry has no predecessor and the exit no successor. Failing blocks lead nowhere, so they are no exits.
struct Region {
  RegionKind kind = RegionKind::Top;
  RegionId parent = RegionId::none;
  ir::BlockId entry = ir::BlockId::none;
  ir::BlockId exit = ir::BlockId::none;
  std::string_view role;
  int lanes = 1;
  int unroll = 1;
  bool is_in_loop = false;  // Scalar loops too, which are no regions.
};

/// What was done with one of the user's loops or array statements, in the user's own names and lines.
struct Remark {
  ir::SourceLoop loop;
  bool vectorized = false;
  int lanes = 1;
  int unroll = 1;
  std::string reason;      // What was done, or what prevents it.
  std::string advice;      // The change that would help, if there is one.
  std::string trip_count;  // Empty if it depends on the data.
  std::vector<std::uint32_t> culprit_lines;
  std::vector<std::string> details;  // Uniform values, gathers, run-time tests, remaining checks.
};

/// A whole kernel, ready to translate: every operation in `code` is one that the target supports.
struct Plan {
  ir::Function code;
  ir::Table<RegionId, Region> regions;
  ir::Table<ir::BlockId, RegionId> region_of;  // The innermost.
  /// These two are filled only on request. There is a remark for each of `KernelInfo::loops`, in order.
  std::vector<Remark> remarks;
  std::string recipes;
  std::vector<opt::threads::SharedLoop> shared_loops;
  int grain = 1;  // The iterations of an outermost loop that run together. A chunk should be a multiple of it.
};

}  // namespace lanewise::vplan
