#include "vplan/transforms/select_accesses.h"

#include "analysis/aliasing.h"
#include "vplan/filters/merge_appends.h"
#include "vplan/transforms/derive.h"
#include "vplan/transforms/subscripts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

/// Each lane has its own copy of a private array on the stack.
constexpr int kMostLanesWithPrivateArrays = 32;

class AccessSelector {
 public:
  explicit AccessSelector(Candidate& candidate)
      : candidate_(candidate), plan_(candidate.plan), target_(candidate.target) {}

  void select(RecipeId id) {
    const analysis::Shape index = plan_[plan_[id].operands[1]].shape;
    if (is_private(plan_, plan_[id])) {
      if (index.is_uniform()) select_private(id);
    } else if (index.is_uniform()) {
      set_kind(id, RecipeKind::UniformLoad, RecipeKind::UniformStore);
    } else if (index.is_varying()) {
      select_varying(id);
    } else if (index.stride == 1) {
      select_dense(id, RecipeKind::Load, RecipeKind::Store);
    } else if (index.stride == -1) {
      select_dense(id, RecipeKind::ReverseLoad, RecipeKind::ReverseStore);
    } else if (has_short_stride(plan_, plan_[id])) {
      note_dense(id);
    }
  }

 private:
  void set_kind(RecipeId id, RecipeKind load, RecipeKind store) {
    plan_[id].kind = plan_[id].op == Op::Load ? load : store;
  }

  /// A masked tail in which such an access ran lane by lane would be no quicker than the scalar loop, unless it shared
  /// the work of inner loops.
  void note_dense(RecipeId id) {
    if (!can_mask(target_, plan_[id]) && !plan_.has_inner_loops && !suits_partial_access(plan_[id]))
      plan_.may_mask_tail = false;
  }

  /// Those of recipes/partial.cpp take much code, which pays where the tail is much of the work. A load gains nothing
  /// if the loop ends where its array does.
  bool suits_partial_access(const Recipe& access) const {
    const SourceLoop& source = candidate_.source;
    const auto guard = source.analyses.evolution.guard(source.id);
    if (!guard || source.loop().parent == analysis::LoopId::none || std::ranges::any_of(plan_.checks, bounds_step))
      return false;
    if (access.kind == RecipeKind::Store) return !access.is_masked();
    if (access.kind != RecipeKind::Load || !is_in_flat_array(plan_, access)) return false;
    const Recipe& extent = plan_[Link(plan_[access.index()]).extent];
    if (extent.kind != RecipeKind::LiveIn) return !source.function.constant(guard->bound);
    return !analysis::constant_difference(source.function, plan_.live_ins[extent.imm], guard->bound);
  }

  void select_dense(RecipeId id, RecipeKind load, RecipeKind store) {
    set_kind(id, load, store);
    note_dense(id);
  }

  void select_private(RecipeId id) {
    const RecipeId index = Deriver(plan_, id).private_index(plan_[id].operands[1]);
    plan_[id].operands[1] = index;
    select_dense(id, RecipeKind::Load, RecipeKind::Store);
  }

  void select_varying(RecipeId id) {
    const Recipe& index = plan_[plan_[id].operands[1]];
    if (!is_operation(index, Op::Subscript)) return;
    const Link link(index);
    if (plan_.constant(link.stride) != 1 || !plan_[link.outer].shape.is_uniform()) return;
    if (is_compacted(id, link)) compact(id, link);
  }

  /// Whether the access is at a counter, and runs in just the lanes that count.
  bool is_compacted(RecipeId id, const Link& link) const {
    const Recipe& access = plan_[id];
    const RecipeId counter = offset_of_counter(plan_, link.subscript);
    if (counter == RecipeId::none || plan_[counter].operands[0] != access.mask) return false;
    if (plan_.inner_loop_of(id) != RegionId::none) return false;
    if (access.op == Op::Store) return true;
    return can_mask(target_, access) && target_.supports({Op::Expand, full_vector(target_, access.element)});
  }

  void compact(RecipeId id, const Link& link) {
    Deriver derive(plan_, id);
    const RecipeId counter = offset_of_counter(plan_, link.subscript);
    const RecipeId count = derive.add(
        {.kind = RecipeKind::FirstValue, .element = plan_[counter].element, .operands = {counter}, .shape = kUniform});
    const RecipeId index = derive.binary(Op::Add, link.outer, derive.with_counter_at(link.subscript, count));
    plan_[id].operands[1] = index;
    set_kind(id, RecipeKind::ExpandLoad, RecipeKind::CompressStore);
    if (plan_[id].op == Op::Load) return;
    const RecipeId written = distance_moved(candidate_, derive, plan_[counter].phi, count);
    plan_[id].operands = {plan_[id].base(), index, written, plan_[id].stored()};
    plan_[id].imm = 1;
  }

  Candidate& candidate_;
  Plan& plan_;
  const Target& target_;
};

}  // namespace

Obstacle select_accesses(Candidate& candidate) {
  Plan& plan = candidate.plan;
  AccessSelector selector(candidate);
  for (RecipeId id : plan.recipes_in(RegionId::loop)) {
    if (plan[id].kind == RecipeKind::PrivateScratch) plan.limit_lanes(kMostLanesWithPrivateArrays);
    if (is_unselected_access(plan[id])) selector.select(id);
  }
  return {};
}

}  // namespace lanewise::vplan
