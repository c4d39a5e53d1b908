#include "vplan/transforms/form_gathers.h"

#include <deque>

#include "vplan/transforms/counter_divisions.h"
#include "vplan/transforms/gather_bundle.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

/// Only the latest few are offered a new member, which keeps a body of very many gathers linear.
constexpr std::size_t kMostOpenBundles = 8;

class GatherFormer {
 public:
  explicit GatherFormer(Candidate& candidate) : candidate_(candidate), plan_(candidate.plan) {}

  void form(RecipeId id) {
    const Recipe access = plan_[id];
    if (is_scalarized(access)) {
      plan_[id].kind = RecipeKind::ScalarizedStore;
      return;
    }
    const IndexParts parts(plan_, access.index());
    const bool is_own = is_private(plan_, access);
    const bool may_bundle = access.op == Op::Load && !is_own && plan_[parts.rest].shape.is_uniform();
    for (auto bundle = bundles_.rbegin(); may_bundle && bundle != bundles_.rend(); ++bundle) {
      if (bundle->take(id, parts)) return;
    }
    // Without a mask the first lane's element exists, and the others lie at fixed distances from it.
    const bool is_evenly_spaced = !plan_[access.index()].varies() && !access.is_masked() && !is_own;
    const bool is_narrow = is_always_narrow(parts) || (!is_evenly_spaced && !is_own && check_that_narrow(parts));
    if (is_evenly_spaced) {
      index_by_offsets(id, is_narrow);
    } else {
      index_by_subscripts(id, parts, is_narrow);
    }
    if (!may_bundle) return;
    bundles_.emplace_back(candidate_, id, parts, is_narrow && !is_evenly_spaced);
    if (bundles_.size() > kMostOpenBundles) bundles_.pop_front();
  }

  /// Against an extent that is known to be small, an unsigned 32-bit subscript is checked in lanes of its own width.
  void narrow_check(RecipeId id) {
    const Recipe test = plan_[id];
    if (test.kind != RecipeKind::Widen || test.op != Op::ULt || !small_extents_.contains(test.operands[1])) return;
    const Recipe& subscript = plan_[test.operands[0]];
    if (!is_operation(subscript, Op::ZExt) || plan_[subscript.operands[0]].element != ir::kI32) return;
    const RecipeId narrow = subscript.operands[0];
    const RecipeId extent = Deriver(plan_, id).resized(test.operands[1], ir::kI32, false);
    plan_[id].operands = {narrow, extent};
  }

 private:
  /// Lane by lane, a strided index is cheaper to compute than to take out of a vector.
  bool is_scalarized(const Recipe& access) const {
    const Target& target = candidate_.target;
    return access.op == Op::Store && access.is_masked() && !plan_[access.index()].varies() &&
           !is_private(plan_, access) && !target.supports({Op::Scatter, full_vector(target, access.element), {}, true});
  }

  bool is_one_dense_link(const IndexParts& parts) const {
    return parts.differing.size() == 1 && plan_.constant(parts.differing[0].stride) == 1;
  }

  /// Whether all that differs between lanes is one extended subscript, whose values in bounds fit 32 bits.
  bool is_always_narrow(const IndexParts& parts) const {
    if (!is_one_dense_link(parts) || !plan_[parts.rest].shape.is_uniform()) return false;
    const Link& link = parts.differing[0];
    const Recipe& subscript = plan_[link.subscript];
    return is_extension(plan_, subscript) &&
           (subscript.range.fits_signed(32) || plan_[link.extent].range.fits_signed(32));
  }

  /// Adds the run-time checks under which the differing links add up in 32 bits, if that saves work on wide lanes.
  bool check_that_narrow(const IndexParts& parts) {
    if (parts.differing.empty() || !plan_[parts.rest].shape.is_uniform()) return false;
    const RecipeId first = parts.differing[0].subscript;
    if (is_one_dense_link(parts) && !is_extension(plan_, plan_[first]) && !divides_counter(plan_, first)) return false;
    ir::SmallVector<check::SmallProduct> checks;
    for (const Link& link : parts.differing) {
      check::SmallProduct check{ir::ValueId::none, ir::ValueId::none, check::SmallProduct::kLargest};
      check.most /= std::ssize(parts.differing);
      for (RecipeId factor : {link.extent, link.stride}) {
        if (const auto constant = plan_.constant(factor); constant > 0) {
          check.most /= *constant;
        } else if (plan_[factor].kind == RecipeKind::LiveIn) {
          (check.first == ir::ValueId::none ? check.first : check.second) = plan_.live_ins[plan_[factor].imm];
        } else {
          return false;
        }
      }
      if (check.most == 0) return false;
      if (check.first != ir::ValueId::none) checks.push_back(check);
    }
    for (const check::SmallProduct& check : checks) plan_.checks.add(check);
    for (const Link& link : parts.differing) {
      if (plan_.constant(link.stride) && !small_extents_.contains(link.extent)) small_extents_.push_back(link.extent);
    }
    return true;
  }

  void index_by_offsets(RecipeId id, bool is_narrow) {
    // The lanes of a step then lie within 2^31 elements.
    constexpr std::int64_t kLongestNarrowStride = 1 << 22;
    const RecipeId index = plan_[id].index();
    const std::int64_t stride = plan_[index].shape.stride.value_or(INT64_MAX);
    is_narrow |= -kLongestNarrowStride < stride && stride < kLongestNarrowStride;
    const RecipeId offsets = plan_.insert_before(
        id, {.kind = RecipeKind::LaneOffsets, .element = is_narrow ? ir::kI32 : ir::kI64, .operands = {index}});
    const RecipeId address = add_address(plan_, id, index);
    make_indexed(plan_[id], address, offsets);
  }

  void index_by_subscripts(RecipeId id, const IndexParts& parts, bool is_narrow) {
    Deriver derive(plan_, id);
    const ir::Type lanes = is_narrow ? ir::kI32 : ir::kI64;
    const bool is_rest_shared = plan_[parts.rest].shape.is_uniform();
    ir::SmallVector<Link> differing = parts.differing;
    for (Link& link : differing) {
      const auto stride = plan_.constant(link.stride);
      if (is_narrow) link.subscript = narrowed_subscript(plan_, derive, link.subscript, lanes);
      link.stride =
          stride ? plan_.add_constant(lanes, ir::canonical(lanes, *stride)) : derive.resized(link.stride, lanes, true);
    }
    RecipeId offset = sum_of_links(derive, is_rest_shared ? parts.rest : plan_.add_constant(ir::kI64, 0), parts.shared);
    RecipeId indices = sum_of_links(derive, is_rest_shared ? plan_.add_constant(lanes, 0) : parts.rest, differing);
    if (is_private(plan_, plan_[id])) {
      offset = derive.private_index(offset);
      indices = derive.private_index(indices);
    }
    const RecipeId address = add_address(plan_, id, offset);
    make_indexed(plan_[id], address, indices);
  }

  Candidate& candidate_;
  Plan& plan_;
  std::deque<GatherBundle> bundles_;
  Recipes small_extents_;  // At most 2^31.
};

}  // namespace

Obstacle form_gathers(Candidate& candidate) {
  Plan& plan = candidate.plan;
  const auto is_left = [](const Recipe& recipe) {
    return recipe.block != PlanBlockId::none && is_unselected_access(recipe);
  };
  const bool has_replicate_region = std::ranges::count(plan.regions, RegionKind::Replicate, &Region::kind) != 0;
  if (!has_replicate_region && std::ranges::none_of(plan.recipes, is_left)) return {};
  GatherFormer former(candidate);
  for (RecipeId id : plan.recipes_in(RegionId::top)) {
    if (plan[id].kind == RecipeKind::Load) plan[id].is_repeatable = !candidate.shapes->writes(plan[id].array);
    if (is_unselected_access(plan[id])) former.form(id);
  }
  for (RecipeId id : plan.recipes_in(RegionId::loop)) former.narrow_check(id);
  return {};
}

}  // namespace lanewise::vplan
