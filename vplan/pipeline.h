#pragma once

#include <string>
#include <vector>

#include "vplan/plan.h"
#include "vplan/target.h"

namespace lanewise::vplan {

struct Options {
  bool verify = false;   // Throw `ir::VerifyError` after the pass that breaks an invariant.
  bool explain = false;  // Fill in the remarks and recipes.
  /// For tests and tuning: overrule the cost model wherever that is legal. 0 leaves the choice to it.
  int force_lanes = 0;                            // A power of two, lowered to what fits a register; 1 is scalar code.
  int force_unroll = 0;                           // 1 to 8.
  int force_depth = 0;                            // Of the loop to vectorize in each nest, the outermost being 1.
  std::optional<opt::threads::Protocol> sharing;  // If set, independent loops are offered to threads.
  std::optional<int> chunks_slot;         // For one chunk of a shared loop: where its frame says how many there are.
  std::optional<std::int64_t> stop_site;  // If set, loops poll the stop flag, and fail at this site.
};

/// Takes the frontend's SSA through all the passes in the table of pipeline.cpp.
Plan plan_kernel(ir::Function ssa, const Target& target, const Options& options);

/// In the order in which they run.
std::vector<std::string_view> pass_names();
/// The kernel as the pass of that name leaves it.
std::string print_after(std::string_view pass, ir::Function ssa, const Target& target, const Options& options);

/// Text for `--emit vplan`, `dot` and `analysis`.
std::string print(const Plan& plan);
std::string print_dot(const Plan& plan);
std::string print_analyses(ir::Function ssa);

}  // namespace lanewise::vplan
