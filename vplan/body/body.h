#pragma once

#include <vector>

#include "analysis/graph/post_dominators.h"
#include "analysis/prover.h"
#include "vplan/body/limits.h"
#include "vplan/body/obstacle.h"

namespace lanewise::vplan {

/// The name of a phi that holds the lanes still in an inner loop, none of which is idle.
inline constexpr std::int64_t kLiveLanes = -2;

/// One iteration of a loop, written for lanes that run side by side: scalar types, but each value stands for all lanes.
///
/// The function is an entry and one endless loop. Its branches are the same for all lanes: those of inner loops, and
/// guards that skip code which no lane needs. A load, store, call or check has a mask as its last operand, unless it is
/// true (a call always has one).
struct Body {
  struct Access {
    ir::ValueId source;
    bool is_speculable;  // In bounds in every iteration that the limits allow, whatever the mask and the exits.
  };

  ir::Function function;
  std::vector<ir::ValueId> inputs;  // By `argument` slot: the source's invariant.
  ir::Values phis;                  // In the order of the source's, each kept alive by a `result`.
  std::vector<Access> accesses;     // By the `imm` of the instruction.
  std::vector<analysis::KnownRange> ranges;
  Limits limits;
  bool has_guards = false;
  int divergent_branches = 0;
};

/// The loop that a body is made of, and what is known of it.
struct SourceLoop {
  const analysis::Analyses& analyses;
  const analysis::PostDominators& post_dominators;
  const analysis::Prover& prover;
  const analysis::Shapes& shapes;
  analysis::LoopId loop;
};

/// Turns control flow on which lanes disagree into masks and selects.
///
/// Leaves:  exits as `leave`, checks as `require`, and either as a limit where that can be computed in advance.
/// Keeps:   each lane's effects and their order; an inactive lane has none.
/// Cost:    one walk of the loop.
/// Follows: Karrenberg and Hack, CGO 2011, with the guards of Shin, Hall and Chame, 2004.
Obstacle predicate(const SourceLoop& source, bool with_guards, Body& body);

/// Computes varying integers in the narrowest lanes that hold their range, or the bits of them that are used, and
/// recognises saturation, averages and high products. Says whether it made a new function.
bool narrow(Body& body, const analysis::Analyses& analyses, const analysis::Shapes& shapes);

}  // namespace lanewise::vplan
