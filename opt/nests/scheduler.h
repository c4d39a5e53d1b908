#pragma once

#include "analysis/nests/directions.h"
#include "opt/nests/range.h"

namespace lanewise::opt::nests {

/// Builds a schedule from the outside in, after Allen and Kennedy (1987). At each level it distributes the statements
/// as far as their dependences allow. Each group that is left opens one of the loops that are around all of it, and
/// which no dependence runs backwards in. What that loop carries no longer binds the levels inside.
///
///     for x {                                       for z { for x { p[z, x] = p[z - 1, x] + .. } }
///       for z { p[z, x] = p[z - 1, x] + .. }   =>   for z { for x { t[z, x] = t[z, x - 1] * .. } }
///       for z { t[z, x] = t[z, x - 1] * .. }
///     }
///
/// It opens first the loop that would waste most as the innermost (McKinley, Carr and Tseng, 1996). So all spellings of
/// a nest meet, and `fuse` then joins what need not have been parted.
class Scheduler {
 public:
  Scheduler(Nest& nest, analysis::NestDependences& dependences) : nest_(nest), dependences_(dependences) {}
  virtual ~Scheduler() = default;

  Schedule run();

 protected:
  struct State {
    Place place;
    std::vector<const analysis::NestDependence*> live;  // Within the group, and not carried by an open loop.
  };

  /// The node for a group that cannot be distributed, and has loops left in common.
  virtual Node arrange(StatementSet group, const State& state);

  LoopSet unopened(StatementSet group, const State& state) const {
    return nest_.common_loops(group) - state.place.open;
  }
  /// The range of a loop, if it may be opened here.
  std::optional<Range> legal_range(int loop, const State& state) const;
  /// Whether no dependence of any kind joins two of its iterations.
  bool is_parallel(int loop, const State& state) const;
  Node open_loop(Range range, StatementSet group, const State& state);
  Node open_outermost(StatementSet group, const State& state);
  Node open_strips(Range range, StripSize size, StatementSet group, const State& state);

  Nest& nest_;
  analysis::NestDependences& dependences_;

 private:
  Schedule schedule(StatementSet statements, const State& state);
  /// The strongly connected components of the dependences, each after those that it depends on.
  std::vector<StatementSet> distribute(StatementSet statements, const State& state) const;
  bool is_independent(int loop, StatementSet group, const State& state) const;
};

/// Whether some statement would waste clearly less with its loops in another order.
bool has_poor_order(const Nest& nest);

}  // namespace lanewise::opt::nests
