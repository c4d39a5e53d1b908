#pragma once

#include "vplan/plan/plan.h"

namespace lanewise::vplan {

class Bill;
class Step;

/// What a recipe does that keeps state from one step to the next. The state is a row of values of its own.
struct CarriedBehavior {
  /// The state before the first step, given the phi's value as the vector code starts.
  ir::Values (*start)(Step& step, RecipeId id, ir::ValueId initial);
  /// Sets the next state, once it is known how many lanes of the step count. Null if `execute` has done so.
  void (*advance)(Step& step, RecipeId id);
  /// The phi's value after the last step. `so_far` is its initial value, with what other recipes have added to it.
  ir::ValueId (*finish)(Step& step, RecipeId id, ir::ValueId so_far);
  /// The cycles of `start` and `finish`.
  float (*setup_cycles)(const Bill& bill, const Recipe& recipe);
};

/// All that there is to one kind of recipe. Each family's file defines these, with the price beside the code.
struct Behavior {
  /// A letter for each operand: `u` is uniform, `s` is uniform or strided, `c` is a condition, and `v` is any value.
  /// `*` repeats the last letter any number of times.
  std::string_view operands;
  /// Lists the operations that one step will emit. Null for a placeholder.
  void (*price)(Bill& bill, const Recipe& recipe) = nullptr;
  /// Emits them. It decides nothing, and cannot see the target. Null if each piece is simply made by `piece`.
  void (*execute)(Step& step, RecipeId id) = nullptr;
  /// Emits one piece of so many lanes, for a kind whose `Timing` need not be in place.
  ir::ValueId (*piece)(Step& step, RecipeId id, int lanes, int index) = nullptr;
  const CarriedBehavior* carried = nullptr;
};

namespace behaviors {
#define LW_RECIPE(name, text, traits) extern const Behavior k##name;
#include "vplan/plan/recipes.def"
#undef LW_RECIPE

inline constexpr const Behavior* kAll[] = {
#define LW_RECIPE(name, text, traits) &k##name,
#include "vplan/plan/recipes.def"
#undef LW_RECIPE
};
}  // namespace behaviors

inline const Behavior& behavior_of(RecipeKind kind) { return *behaviors::kAll[static_cast<int>(kind)]; }

/// Whether a recipe's operands are as `Behavior::operands` says.
bool fits_signature(const Plan& plan, const Recipe& recipe, std::string_view signature);

/// For kinds that emit nothing in a step.
inline void costs_nothing(Bill& /*bill*/, const Recipe& /*recipe*/) {}
inline void emits_nothing(Step& /*step*/, RecipeId /*id*/) {}

}  // namespace lanewise::vplan
