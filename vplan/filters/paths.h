#pragma once

#include <map>

#include "vplan/transforms/derive.h"

namespace lanewise::vplan {

/// The ways through an iteration, as far as some of its conditions tell them apart.
///
/// The conditions are taken apart into a few *atoms*, and a *path* is one outcome of each. Any logic on them is then a
/// set of paths, so that it is easy to see whether two masks are the same:
///
///     path            0 1 2 3
///     x < 128         0 1 0 1
///     x < 2048        0 0 1 1
///     128 <= x && x < 2048       is the set {2}
class Paths {
 public:
  using Set = std::uint64_t;
  static constexpr int kMost = 64;

  /// Nothing if there are too many atoms.
  static std::optional<Paths> of(const Plan& plan, const Recipes& conditions);

  int count() const { return 1 << atoms_.size(); }
  Set all() const { return ~Set{0} >> (kMost - count()); }
  /// For one of the conditions given, or none for true.
  Set where(RecipeId condition) const { return condition == RecipeId::none ? all() : sets_.at(condition); }
  /// A condition that holds on the paths `wanted`, and on none of the others that `matter`.
  RecipeId condition_for(Plan& plan, Deriver& derive, Set wanted, Set matter) const;

 private:
  class Finder;

  Recipes atoms_;
  std::map<RecipeId, Set> sets_;
};

}  // namespace lanewise::vplan
