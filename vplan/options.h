#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "opt/nests/workspace.h"
#include "opt/threads/sharing.h"

namespace lanewise::vplan {

struct Candidate;

struct Options {
  bool verify = false;  // Throw `ir::VerifyError` after the pass that breaks an invariant.
  /// For tests and tuning: overrule the cost model wherever that is legal. 0 leaves the choice to it.
  int force_lanes = 0;                             // A power of two, lowered to what fits a register; 1 is scalar code.
  int force_unroll = 0;                            // 1 to 8.
  int force_depth = 0;                             // Of the loop to vectorize in each nest, the outermost being 1.
  int force_tiles = 0;                             // Nests are tiled whatever their sizes, by so many iterations.
  bool defers_streaming = false;                   // See `PlannedKernel::streaming_bytes`.
  std::optional<opt::nests::Workspace> workspace;  // Without it, nests get no tiles that need memory.
  std::optional<opt::threads::Protocol> sharing;   // If set, independent loops are offered to threads.
  std::optional<int> chunks_slot;         // For one chunk of a shared loop: where its frame says how many there are.
  std::optional<std::int64_t> stop_site;  // If set, loops poll the stop flag, and fail at this site.
  /// If set, it is shown each candidate loop after each pass that plans it.
  std::function<void(std::string_view pass, const Candidate&)> observer;
};

}  // namespace lanewise::vplan
