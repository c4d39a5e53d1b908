#include "vplan/transforms/guard_costly_stores.h"

#include "vplan/transforms/subscripts.h"

namespace lanewise::vplan {
namespace {

using ir::Op;

class StoreGuarder {
 public:
  explicit StoreGuarder(Candidate& candidate) : plan_(candidate.plan), target_(candidate.target) {}

  bool is_costly(RecipeId id) const {
    const Recipe& store = plan_[id];
    const bool is_dense = store.kind == RecipeKind::Store || store.kind == RecipeKind::ReverseStore;
    if (!is_dense || store.block == PlanBlockId::none || !store.is_masked() || !plan_[store.mask].varies())
      return false;
    const Operation operation{Op::Store, full_vector(target_, store.element), {}, true};
    return plan_[plan_.region_of(id)].kind != RegionKind::Guard && target_.supports(operation) &&
           2 * target_.cost(operation).throughput >= target_.pipeline.misprediction;
  }

  void run() {
    const auto recipes = plan_.recipes_in(RegionId::top);
    number(recipes);
    for (RecipeId id : recipes) {
      if (is_costly(id)) guard(id);
    }
  }

 private:
  struct Times {
    int own = 0;
    int last_use = 0;
  };

  void number(std::span<const RecipeId> recipes) {
    times_.resize(plan_.recipes.size());
    int time = 0;
    for (RecipeId id : recipes) {
      times_[id].own = ++time;
      const Recipe& recipe = plan_[id];
      const auto use = [&](RecipeId operand) {
        times_[operand].last_use = std::max(times_[operand].last_use, has(recipe.kind, kIsPhi) ? INT32_MAX : time);
      };
      std::ranges::for_each(recipe.operands, use);
      if (recipe.is_masked()) use(recipe.mask);
    }
  }

  /// Whether a recipe does nothing but give a value.
  bool is_plain(RecipeId id) const {
    const RecipeKind kind = plan_[id].kind;
    return kind == RecipeKind::Widen || kind == RecipeKind::MultiplyAdd || kind == RecipeKind::Scalar ||
           kind == RecipeKind::Load;
  }

  /// The last store under the same mask before which every value from `first` on has been used up.
  RecipeId last_of_run(RecipeId first) const {
    RecipeId last = first;
    int needed_until = 0;
    for (RecipeId id = plan_[first].next; id != RecipeId::none; id = plan_[id].next) {
      if (is_plain(id)) {
        needed_until = std::max(needed_until, times_[id].last_use);
        continue;
      }
      if (!is_costly(id) || plan_[id].mask != plan_[first].mask) break;
      if (needed_until <= times_[id].own) last = id;
    }
    return last;
  }

  void guard(RecipeId store) {
    const RecipeId mask = plan_[store].mask;
    const RecipeId last = last_of_run(store);
    RecipeId first = store;
    for (RecipeId id = plan_[store].previous; id != RecipeId::none && id != mask; id = plan_[id].previous) {
      if (!is_plain(id) || times_[id].last_use > times_[last].own) break;
      first = id;
    }
    const RecipeId active =
        plan_.insert_before(first, {.kind = RecipeKind::ActiveLanes, .element = ir::kBool, .mask = mask});
    const RecipeId is_needed = plan_.insert_before(
        first, {.kind = RecipeKind::AnyLane, .element = ir::kBool, .operands = {active}, .shape = kUniform});
    plan_.enclose(first, last, RegionKind::Guard);
    plan_.insert_before(first, {.kind = RecipeKind::EnterIf, .operands = {is_needed}, .shape = kUniform});
  }

  Plan& plan_;
  const Target& target_;
  ir::Table<RecipeId, Times> times_;
};

}  // namespace

Obstacle guard_costly_stores(Candidate& candidate) {
  StoreGuarder guarder(candidate);
  for (const Access& access : candidate.plan.accesses) {
    if (access.recipe == RecipeId::none || !guarder.is_costly(access.recipe)) continue;
    guarder.run();
    break;
  }
  return {};
}

}  // namespace lanewise::vplan
