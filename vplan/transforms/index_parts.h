#pragma once

#include "analysis/polynomial.h"
#include "vplan/transforms/derive.h"
#include "vplan/transforms/subscripts.h"

/// The indices of accesses taken apart, and how far one lies from another:
///
///     image[y, x]  and  image[y + 1, x + 1]      the subscripts differ by 1 and 1
///     flat[at]     and  flat[at + width]         by `width`, which is the same in all lanes
namespace lanewise::vplan {

/// An index as the links that all lanes share, and those whose subscripts differ between lanes.
struct IndexParts {
  IndexParts(const Plan& plan, RecipeId index);

  ir::SmallVector<Link> shared;
  ir::SmallVector<Link> differing;
  RecipeId rest;  // What the links start from. It differs between lanes if it left an inner loop.
};

/// `sum`, plus each link's subscript times its stride.
RecipeId sum_of_links(Deriver& derive, RecipeId sum, std::span<const Link> links);
/// Just before an access: the address of the element `offset` of its array.
RecipeId add_address(Plan& plan, RecipeId access, RecipeId offset);
/// Turns a placeholder into a gather or a scatter.
void make_indexed(Recipe& access, RecipeId address, RecipeId indices);

/// Whether a recipe extends an integer.
inline bool is_extension(const Plan& plan, const Recipe& recipe) {
  const bool extends = is_operation(recipe, ir::Op::SExt) || is_operation(recipe, ir::Op::ZExt);
  return extends && plan[recipe.operands[0]].element.is_integer();
}

inline bool is_same_value(const Plan& plan, RecipeId a, RecipeId b) {
  return a == b || (plan.constant(a) && plan.constant(a) == plan.constant(b));
}

/// By how much one subscript exceeds another, in lanes where both are in bounds.
class Difference {
 public:
  /// Nothing unless it is the same in all lanes. With `fit_32_bits`, both subscripts are known to be below 2^31.
  static std::optional<Difference> between(const Plan& plan, const Link& from, const Link& to, bool fit_32_bits);

  std::optional<std::int64_t> constant() const;
  /// As 64 bits.
  RecipeId derive(Plan& plan, Deriver& derive) const;

 private:
  analysis::Polynomial sum_;
  ir::Type type_;  // In which it wraps.
};

}  // namespace lanewise::vplan
