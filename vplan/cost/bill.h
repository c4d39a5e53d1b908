#pragma once

#include "vplan/cost/sequences.h"
#include "vplan/plan/plan.h"

namespace lanewise::vplan {

/// What one recipe costs in one step of a version. Its `price` function fills this in.
class Bill : public Geometry {
 public:
  Bill(const Plan& plan, const Version& version, Prices& prices)
      : Geometry(plan, version.vf, version.uf),
        plan(plan),
        target(prices.target),
        prices(prices),
        is_masked(version.is_masked) {}

  /// The recipe emits an operation `count` times, each of which runs `repeats` times in a step. Gives its latency.
  float emit(const Operation& operation, int count, float repeats = 1);
  /// The same for an operation that lowering makes a sequence of.
  float emit(ir::Op op, const Sequence& sequence, int count, float repeats = 1);
  /// Work that is not listed: scalar operations, and those that make an operand ready. Gives its latency.
  float unlisted(const Operation& operation, float count);
  /// So many instructions of scalar arithmetic, which are not listed one by one.
  void scalar(float instructions) { work.instructions += instructions; }
  /// A branch that is mispredicted in this share of the steps.
  void branch(float misprediction_rate = 0);
  /// A call of `Step::active` for each piece of so many lanes. Says whether that gives masks.
  bool active(RecipeId mask, int piece_lanes);

  int lanes_of(RecipeId id) const { return lanes_of(plan[id]); }
  using Geometry::lanes_of;
  ir::Type mask_type(int piece_lanes) const { return ir::kBool.with_lanes(piece_lanes); }

  RecipeId recipe() const { return recipe_; }
  /// Starts on the next recipe.
  void open(RecipeId id);

  const Plan& plan;
  const Target& target;
  Prices& prices;
  bool is_masked;

  Work work;
  float latency = 0;         // From its operands to its result.
  float carried_cycles = 0;  // From its state to its next state, over all parts of the step.
  float branches = 0;
  float code_size = 0;             // In instructions.
  unsigned tail_mask_lengths = 0;  // The lengths of piece for which some recipe so far needs the active lanes, as bits.
  std::vector<PricedOperations>* listed = nullptr;

 private:
  void list(ir::Op op, int count);

  RecipeId recipe_ = RecipeId::none;
};

}  // namespace lanewise::vplan
