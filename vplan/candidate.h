#pragma once

#include "vplan/build/body.h"
#include "vplan/cost/sequences.h"
#include "vplan/options.h"
#include "vplan/plan/plan.h"

namespace lanewise::vplan {

/// A loop on its way through the passes that plan it. The first few write its `body`, and the rest edit its `plan`.
struct Candidate {
  Candidate(const SourceLoop& source, Prices& prices, const Options& options)
      : source(source), target(prices.target), prices(prices), options(options) {}
  Candidate(const Candidate&) = delete;
  Candidate& operator=(const Candidate&) = delete;

  /// Once there is a new one.
  void analyse_body();

  /// The recipes start as the body's instructions, under the same numbers, so the body's analyses speak of them too.
  /// One that a pass has added has no instruction.
  static RecipeId recipe_for(ir::ValueId value) { return static_cast<RecipeId>(value); }
  static ir::ValueId instruction_for(RecipeId id) { return static_cast<ir::ValueId>(id); }

  const SourceLoop& source;
  const Target& target;
  Prices& prices;
  const Options& options;
  bool with_guards = true;
  float scalar_cycles = 0;  // Of one iteration without a plan.

  Body body;
  std::optional<analysis::Analyses> analyses;  // Of the body, in which the loop is `Body::kLoop`.
  std::optional<analysis::Shapes> shapes;

  Plan plan;

  /// A memory dependence that the order must meet, unless steps are no longer than `distance`.
  struct Constraint {
    int before;  // Among the plan's accesses.
    int after;
    std::int64_t distance;
  };
  std::vector<Constraint> constraints;

  /// Recipes that each need all the others, from one iteration to the next.
  struct Cycle {
    Recipes recipes;  // Neighbours in one block, in order.
    Obstacle cause;   // If it has to run lane by lane.
  };
  std::vector<Cycle> dependence_cycles;
  Obstacle serial_cause;  // Of the first cycle that does.

  /// A skeleton that was priced.
  struct Alternative {
    int vf;
    int uf;
    std::string_view variety;
    float cycles;
  };
  ir::SmallVector<Alternative, 12> alternatives;
  std::size_t best_alternative = 0;
};

inline void Candidate::analyse_body() {
  shapes.reset();
  analyses.emplace(body.function, body.ranges);
  shapes.emplace(*analyses, Body::kLoop, analysis::Shapes::Assume::WhereFlagged);
}

}  // namespace lanewise::vplan
