#include "vplan/transforms/select_accesses.h"

#include <bit>

#include "vplan/filters/merge_appends.h"
#include "vplan/transforms/derive.h"
#include "vplan/transforms/subscripts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

constexpr std::int64_t kMostTableRegisters = 4;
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
    if (!can_mask(target_, plan_[id]) && !plan_.has_inner_loops) plan_.may_mask_tail = false;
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
    if (is_compacted(id, link)) {
      compact(id, link);
    } else if (is_small_table(plan_[id], link)) {
      look_up(id, link);
    }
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

  bool is_small_table(const Recipe& access, const Link& link) const {
    if (access.op != Op::Load || plan_.constant(link.outer) != 0 || candidate_.shapes->writes(access.array))
      return false;
    const ir::Type type = full_vector(target_, access.element);
    const std::int64_t extent = plan_.constant(link.extent).value_or(0);
    const bool can_load = std::has_single_bit(static_cast<std::uint64_t>(extent)) || can_mask(target_, access);
    return extent >= 2 && extent <= kMostTableRegisters * type.lanes && can_load && plan_.is_invariant(access.base()) &&
           target_.supports({Op::Lookup, type});
  }

  /// A lookup takes its indices modulo the entries anyway, so an `and` that does the same is not needed.
  RecipeId without_wrap(RecipeId subscript, std::int64_t extent) const {
    RecipeId inner = subscript;
    while (is_operation(plan_[inner], Op::ZExt) || is_operation(plan_[inner], Op::SExt))
      inner = plan_[inner].operands[0];
    const auto last_entry = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(extent))) - 1;
    const bool wraps = is_operation(plan_[inner], Op::And) && plan_.constant(plan_[inner].operands[1]) == last_entry;
    return wraps && plan_[inner].element.is_integer() ? plan_[inner].operands[0] : subscript;
  }

  void look_up(RecipeId id, const Link& link) {
    const Recipe access = plan_[id];
    const std::int64_t extent = *plan_.constant(link.extent);
    const RecipeId table = plan_.append(plan_.preheader(), {.kind = RecipeKind::Table,
                                                            .element = access.element,
                                                            .operands = {access.base()},
                                                            .shape = kUniform,
                                                            .imm = extent,
                                                            .array = access.array});
    const ir::Type lanes = ir::integer_type(access.element.bits());
    const RecipeId indices = Deriver(plan_, id).resized(without_wrap(link.subscript, extent), lanes, false);
    plan_[id].kind = RecipeKind::Lookup;
    plan_[id].operands = {table, indices};
    plan_[id].mask = RecipeId::none;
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
