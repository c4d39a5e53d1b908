#pragma once

#include <memory>

#include "vplan/candidate.h"
#include "vplan/cost/scalar_model.h"
#include "vplan/slp/packs.h"

namespace lanewise::vplan {

/// What becomes of one loop.
struct Choice {
  std::unique_ptr<SourceLoop> source;
  std::unique_ptr<Candidate> candidate;  // Kept for a loop that has a complete plan, even if that lost.
  bool is_vectorized = false;
  Packing packs;      // For a loop that is not.
  ScalarPlan scalar;  // For whatever iterations run as scalar code.
  Obstacle obstacle;
  float cycles_without_plan = 0;  // As a scalar loop, around the best of its inner loops.

  const Plan& plan() const { return candidate->plan; }
  /// Then its inner loops have plans too, for when they turn out long.
  bool is_for_few_trips() const { return is_vectorized && plan().checks.has<check::FewTrips>(); }
};

/// Picks which loop of each nest gives the lanes.
///
/// From the innermost loops outwards, each loop's own plan competes with a scalar loop around the best of its children.
/// If the two win for different trip counts of the children, both are kept, and a run-time check picks. For an
/// innermost loop, packing its like statements competes too.
class Choices {
 public:
  Choices(opt::Kernel& kernel, const Target& target, const Options& options);
  Choices(const Choices&) = delete;
  Choices& operator=(const Choices&) = delete;

  const Choice& operator[](analysis::LoopId loop) const { return choices_[ir::index_of(loop)]; }
  /// Whether a loop that is not cold runs in no vectors, its own or those of a loop around it.
  bool stays_scalar(analysis::LoopId loop) const;
  /// Of all the outermost loops.
  float cycles() const { return cycles_; }
  const LoweringRules& rules() const { return prices_.rules; }

 private:
  Choice& choice_for(analysis::LoopId loop) { return choices_[ir::index_of(loop)]; }
  bool is_cold(analysis::LoopId loop) const { return analyses_.function[analyses_.loops[loop].header].cold; }
  ir::LoopHints hints_of(analysis::LoopId loop) const { return analyses_.function[analyses_.loops[loop].header].hints; }
  /// Gives the cycles of the loop as chosen. Those of its children are known.
  float choose(analysis::LoopId loop, std::span<const float> cycles);
  bool is_worth_planning(analysis::LoopId loop) const;
  void plan(analysis::LoopId loop, float scalar_cycles);
  void leave_few_iterations_scalar(analysis::LoopId loop, float scalar_cycles);
  void keep_for_few_trips(analysis::LoopId loop);
  /// Takes and gives the cycles of the loop as chosen.
  float pack(analysis::LoopId loop, float cycles);

  opt::Kernel& kernel_;
  const analysis::Analyses& analyses_;
  const Options& options_;
  Prices prices_;
  std::vector<Choice> choices_;
  float cycles_ = 0;
};

}  // namespace lanewise::vplan
