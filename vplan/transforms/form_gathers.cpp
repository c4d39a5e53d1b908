#include "vplan/transforms/form_gathers.h"

#include "vplan/transforms/derive.h"
#include "vplan/transforms/subscripts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

/// An index as the links that all lanes share, and those whose subscripts differ between lanes.
struct IndexParts {
  IndexParts(const Plan& plan, RecipeId index) : rest(index) {
    while (!plan[rest].shape.is_uniform() && is_operation(plan[rest], Op::Subscript)) {
      const Link link(plan[rest]);
      (plan[link.subscript].shape.is_uniform() ? shared : differing).push_back(link);
      rest = link.outer;
    }
  }

  ir::SmallVector<Link> shared;
  ir::SmallVector<Link> differing;
  RecipeId rest;  // What the links start from. It differs between lanes if it left an inner loop.
};

/// Whether all that differs between lanes is one extended subscript, whose values in bounds fit 32 bits.
bool fits_32_bits(const Plan& plan, const IndexParts& parts) {
  if (parts.differing.size() != 1 || !plan[parts.rest].shape.is_uniform()) return false;
  const Link& link = parts.differing[0];
  const Recipe& subscript = plan[link.subscript];
  const bool is_extended = is_operation(subscript, Op::SExt) || is_operation(subscript, Op::ZExt);
  if (plan.constant(link.stride) != 1 || !is_extended || !plan[subscript.operands[0]].element.is_integer())
    return false;
  return subscript.range.fits_signed(32) || plan[link.extent].range.fits_signed(32);
}

RecipeId sum_of(Deriver& derive, RecipeId sum, std::span<const Link> links) {
  for (const Link& link : links) sum = derive.binary(Op::Add, sum, derive.binary(Op::Mul, link.subscript, link.stride));
  return sum;
}

struct Addressing {
  RecipeId offset;  // Uniform; or strided, for its first lane.
  RecipeId indices;
};

Addressing split_index(Plan& plan, RecipeId id) {
  Deriver derive(plan, id);
  const RecipeId index = plan[id].operands[1];
  const IndexParts parts(plan, index);
  const bool is_narrow = fits_32_bits(plan, parts);
  const bool is_own = is_private(plan, plan[id]);
  // Without a mask the first lane's element exists, and the others lie at fixed distances from it.
  if (!plan[index].varies() && !plan[id].is_masked() && !is_own) {
    const ir::Type lanes = is_narrow ? ir::kI32 : ir::kI64;
    return {index, derive.add({.kind = RecipeKind::LaneOffsets, .element = lanes, .operands = {index}})};
  }
  const RecipeId zero = plan.add_constant(ir::kI64, 0);
  const bool is_rest_shared = plan[parts.rest].shape.is_uniform();
  const RecipeId offset = sum_of(derive, is_rest_shared ? parts.rest : zero, parts.shared);
  const RecipeId indices = is_narrow ? derive.resized(parts.differing[0].subscript, ir::kI32, true)
                                     : sum_of(derive, is_rest_shared ? zero : parts.rest, parts.differing);
  if (!is_own) return {offset, indices};
  return {derive.private_index(offset), derive.private_index(indices)};
}

void form_gather(Plan& plan, RecipeId id, const Target& target) {
  const Recipe access = plan[id];
  // Lane by lane, a strided index is cheaper to compute than to take out of a vector.
  const Operation masked_scatter{Op::Scatter, full_vector(target, access.element), {}, true};
  const bool is_scalarized = access.op == Op::Store && access.is_masked() && !target.supports(masked_scatter);
  if (is_scalarized && !plan[access.index()].varies() && !is_private(plan, access)) {
    plan[id].kind = RecipeKind::ScalarizedStore;
    return;
  }
  const auto [offset, indices] = split_index(plan, id);
  const RecipeId address = plan.insert_before(id, {.kind = RecipeKind::Address,
                                                   .element = ir::kI64,
                                                   .operands = {access.base(), offset},
                                                   .shape = kUniform,
                                                   .imm = access.element.bytes()});
  plan[id].kind = access.op == Op::Load ? RecipeKind::Gather : RecipeKind::Scatter;
  plan[id].operands[0] = address;
  plan[id].operands[1] = indices;
}

}  // namespace

Obstacle form_gathers(Candidate& candidate) {
  Plan& plan = candidate.plan;
  for (RecipeId id : plan.recipes.ids()) {
    if (plan[id].block != BlockId::none && is_unselected_access(plan[id])) form_gather(plan, id, candidate.target);
  }
  return {};
}

}  // namespace lanewise::vplan
