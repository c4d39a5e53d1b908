#pragma once

#include "opt/kernel.h"
#include "vplan/cost/schedule.h"
#include "vplan/cost/work.h"
#include "vplan/slp/packs.h"

namespace lanewise::vplan {

/// What becomes of one loop.
struct Choice {
  std::optional<analysis::Shapes> shapes;
  std::unique_ptr<Recipes> recipes;  // Kept for a loop that could be vectorized, even if it is not.
  Schedule schedule;
  bool is_vectorized = false;
  std::vector<Pack> packs;  // For a loop that is not.
  Obstacle obstacle;

  /// Then the inner loop is vectorized too, for longer rows.
  bool is_for_short_rows() const { return is_vectorized && recipes->has_limit(Limit::Kind::ShortRows); }
};

/// Picks which loop of each nest gives the lanes, by the cost of the whole nest.
class Choices {
 public:
  Choices(opt::Kernel& kernel, const Target& target, const Options& options);

  const Choice& operator[](analysis::LoopId loop) const { return choices_[ir::index_of(loop)]; }
  /// Of all the outermost loops.
  float cycles() const { return cycles_; }
  /// Only for a loop that has recipes.
  SourceLoop source_of(analysis::LoopId loop) const {
    return {analyses_, kernel_.post_dominators(), kernel_.prover(), *(*this)[loop].shapes, loop};
  }

 private:
  bool is_worth_trying(analysis::LoopId loop) const;
  void try_on_short_rows(analysis::LoopId loop);
  void verify_order(analysis::LoopId loop) const;
  void try_to_pack(analysis::LoopId loop);
  void try_to_vectorize(analysis::LoopId loop);

  opt::Kernel& kernel_;
  const analysis::Analyses& analyses_;
  const Target& target_;
  const Options& options_;
  std::vector<Choice> choices_;
  float cycles_ = 0;
};

}  // namespace lanewise::vplan
