#pragma once

#include "vplan/plan/plan.h"

/// Loops over the bits of one word, in which a shift's count *walks*: it is one more in each lane.
///
///     for b in 0..64 { if (word >> b) & 1 != 0 { ... } }          a test
///     for b in 0..64 { word |= u64(x[b] > 0) << b }               an update
///
/// A count is taken modulo the width, so while a step has no more lanes than that, its lanes have the word's bits in
/// order, rotated by the first lane's count.
namespace lanewise::vplan {

/// The strided count of such a shift. None for any other recipe.
RecipeId walking_count(const Plan& plan, const Recipe& shift);

struct WalkingTest {
  RecipeId word;  // Uniform.
  RecipeId count;
  bool is_negated = false;
};
/// For a condition, or a number that is 0 or 1.
std::optional<WalkingTest> as_walking_test(const Plan& plan, RecipeId id);

/// The lanes where the condition holds bring their bit to a reduction.
struct WalkingUpdate {
  RecipeId condition;
  RecipeId count;
};
std::optional<WalkingUpdate> as_walking_update(const Plan& plan, RecipeId reduction);

}  // namespace lanewise::vplan
