#pragma once

#include "vplan/plan/plan.h"
#include "vplan/target.h"

/// What the passes that choose recipes for accesses ask about an index and about the target.
namespace lanewise::vplan {

/// Accesses up to this many elements apart are moved as whole vectors and shuffled.
inline constexpr std::int64_t kLongestRecord = 8;

/// The operands of a `subscript`, which is outer + subscript * stride.
struct Link {
  explicit Link(const Recipe& link)
      : outer(link.operands[0]), subscript(link.operands[1]), stride(link.operands[2]), extent(link.operands[3]) {}

  RecipeId outer;
  RecipeId subscript;
  RecipeId stride;
  RecipeId extent;
};

inline bool is_unselected_access(const Recipe& recipe) {
  return recipe.kind == RecipeKind::Read || recipe.kind == RecipeKind::Write;
}

/// Whether the lanes of an access lie a small, constant number of elements apart, so that it may join an interleave
/// group. A group of loads reads whole records, so it takes no mask.
inline bool has_short_stride(const Plan& plan, const Recipe& access) {
  const analysis::Shape index = plan[access.index()].shape;
  const std::int64_t stride = index.is_varying() ? 0 : index.stride.value_or(0);
  return stride > 1 && stride <= kLongestRecord && (access.op == ir::Op::Store || !access.is_masked());
}

/// Whether an access is to an array of one dimension, whose extent then tells what else may be read.
inline bool is_in_flat_array(const Plan& plan, const Recipe& access) {
  const Recipe& index = plan[access.index()];
  if (index.kind != RecipeKind::Scalar || index.op != ir::Op::Subscript) return false;
  const Link link(index);
  return plan.constant(link.outer) == 0 && plan.constant(link.stride) == 1 && plan[link.extent].shape.is_uniform();
}

inline ir::Type full_vector(const Target& target, ir::Type element) {
  return element.with_lanes(target.vector_bytes / element.bytes());
}

inline bool can_mask(const Target& target, const Recipe& access) {
  return target.supports({access.op, full_vector(target, access.element), {}, true});
}

}  // namespace lanewise::vplan
