#pragma once

#include <string>
#include <vector>

#include "vplan/build/obstacle.h"
#include "vplan/options.h"
#include "vplan/report/remark.h"
#include "vplan/target.h"

namespace lanewise::vplan {

/// A whole kernel, ready to translate: every operation in `code` is one that the target supports.
struct PlannedKernel {
  ir::Function code;
  std::vector<opt::threads::SharedLoop> shared_loops;
  ir::SmallVector<int> shaping_slots;  // As `opt::find_shaping_arguments` gives them.
  bool uses_workspace = false;
  /// If streaming versions were deferred: the least size of an array that one would store to. Otherwise 0.
  std::int64_t streaming_bytes = 0;
  int grain = 1;  // The iterations of an outermost loop that run together. A chunk should be a multiple of it.
};

/// Takes the frontend's SSA through all the passes in the table of pipeline.cpp.
PlannedKernel plan_kernel(ir::Function ssa, const Target& target, const Options& options);

/// The same for an outlined loop, which has been through those before `share_loops`.
PlannedKernel plan_chunk(ir::Function ssa, const Target& target, const Options& options);

/// Takes one loop through those of the passes that plan a loop, up to the first that meets an obstacle.
Obstacle plan_loop(Candidate& candidate);

/// A remark for each of `KernelInfo::loops`, in order.
std::vector<Remark> explain(ir::Function ssa, const Target& target, const Options& options);

/// In the order in which they run.
std::vector<std::string_view> pass_names();
/// The kernel, or each loop that is planned, as the pass of that name leaves it.
std::string print_after(std::string_view pass, ir::Function ssa, const Target& target, const Options& options);

/// Text for `--emit vplan`, `dot` and `analysis`.
std::string print_plans(ir::Function ssa, const Target& target, const Options& options);
std::string print_dot(ir::Function ssa, const Target& target, const Options& options);
std::string print_analyses(ir::Function ssa);

}  // namespace lanewise::vplan
