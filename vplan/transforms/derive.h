#pragma once

#include "vplan/plan/plan.h"

namespace lanewise::vplan {

/// Makes new recipes for a transform, just before one place, or in the preheader if they are invariant.
class Deriver {
 public:
  Deriver(Plan& plan, RecipeId place) : plan_(plan), place_(place) {}

  RecipeId add(const Recipe& recipe) { return plan_.insert_before(place_, recipe); }
  /// A lane-wise operation, which is uniform if its operands are.
  RecipeId op(ir::Op op, ir::Type element, const Recipes& operands);
  RecipeId binary(ir::Op op, RecipeId a, RecipeId b);
  RecipeId select(RecipeId condition, RecipeId a, RecipeId b);
  /// A uniform or strided integer plus a constant, with the same stride.
  RecipeId offset(RecipeId value, std::int64_t amount);
  /// An integer in lanes of another width, from its own source if it is an extension.
  RecipeId resized(RecipeId value, ir::Type element, bool is_signed);
  /// An integer plus each lane's number.
  RecipeId plus_lane(RecipeId value);
  /// Where each lane's own copy of an element of a `PrivateScratch` lies.
  RecipeId private_index(RecipeId index);
  /// An `offset_of_counter`, computed from `count` in place of the counter.
  RecipeId with_counter_at(RecipeId value, RecipeId count);

 private:
  /// A recipe without operands, ahead of all others in the loop.
  RecipeId add_first(RecipeKind kind, ir::Type element, analysis::Shape shape);

  Plan& plan_;
  RecipeId place_;
};

/// The `Counter` of which `value` is a small offset, perhaps extended; or none.
RecipeId offset_of_counter(const Plan& plan, RecipeId value);

inline bool is_private(const Plan& plan, const Recipe& access) {
  return plan[access.operands[0]].kind == RecipeKind::PrivateScratch;
}

/// Whether a recipe is an ordinary `op`, on scalars or on vectors.
inline bool is_operation(const Recipe& recipe, ir::Op op) {
  return recipe.op == op && (recipe.kind == RecipeKind::Scalar || recipe.kind == RecipeKind::Widen);
}

}  // namespace lanewise::vplan
