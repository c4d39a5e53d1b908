#include "vplan/transforms/relieve_pressure.h"

namespace lanewise::vplan {
namespace {

using Order = ir::SmallVector<RecipeId, 64>;

class BlockOrderer {
 public:
  explicit BlockOrderer(Plan& plan) : plan_(plan), marks_(plan.recipes.size()), heights_(plan.recipes.size()) {}

  void relieve(PlanBlockId block, int registers) {
    const Order written = plan_.recipes_in(block);
    if (std::ssize(written) <= registers) return;
    block_ = block;
    const int peak = most_live(written);
    if (peak <= registers) return;
    const Order on_demand = depth_first(written);
    if (most_live(on_demand) >= peak) return;
    for (RecipeId id : on_demand) {
      plan_.remove(id);
      plan_.place(id, block, plan_[block].last);
    }
  }

 private:
  /// The operands and the mask that the block computes before a recipe.
  Recipes inputs_of(RecipeId id) const {
    const Recipe& recipe = plan_[id];
    Recipes inputs = has(recipe.kind, kIsPhi) ? Recipes{} : recipe.operands;
    if (recipe.is_masked()) inputs.push_back(recipe.mask);
    inputs.erase_if([&](RecipeId input) { return plan_[input].block != block_; });
    return inputs;
  }

  bool may_sink(RecipeId id) const {
    return plan_[id].kind == RecipeKind::Widen || plan_[id].kind == RecipeKind::MultiplyAdd;
  }

  /// Of the values that the block both computes and reads, from a walk backwards.
  int most_live(const Order& order) {
    const int is_live = ++last_mark_;
    int live = 0;
    int most = 0;
    for (std::size_t k = order.size(); k-- > 0;) {
      if (marks_[order[k]] == is_live) --live;
      for (RecipeId input : inputs_of(order[k])) {
        const bool takes_register = plan_[input].varies() && plan_[input].timing == Timing::InPlace;
        if (takes_register && std::exchange(marks_[input], is_live) != is_live) ++live;
      }
      most = std::max(most, live);
    }
    return most;
  }

  Order depth_first(const Order& written) {
    const int is_read = ++last_mark_;
    for (RecipeId id : written) {
      for (RecipeId input : inputs_of(id)) {
        marks_[input] = is_read;
        heights_[id] = std::max(heights_[id], heights_[input] + 1);
      }
    }
    Order roots;
    for (RecipeId id : written) {
      if (!may_sink(id) || marks_[id] != is_read) roots.push_back(id);
    }
    const int is_placed = ++last_mark_;
    Order order;
    for (RecipeId root : roots) {
      for (Order path{root}; !path.empty();) {
        Recipes waiting = inputs_of(path.back());
        waiting.erase_if([&](RecipeId input) { return marks_[input] == is_placed; });
        if (!waiting.empty()) {
          path.push_back(std::ranges::max(waiting, {}, [&](RecipeId input) { return heights_[input]; }));
          continue;
        }
        marks_[path.back()] = is_placed;
        order.push_back(path.back());
        path.pop_back();
      }
    }
    return order;
  }

  Plan& plan_;
  PlanBlockId block_ = PlanBlockId::none;
  ir::Table<RecipeId, int> marks_;  // Each walk has a mark of its own, so that none need clear them.
  int last_mark_ = 0;
  ir::Table<RecipeId, int> heights_;  // The longest chain of inputs.
};

}  // namespace

Obstacle relieve_pressure(Candidate& candidate) {
  Plan& plan = candidate.plan;
  const int registers = candidate.target.vector_registers;
  if (std::ssize(plan.recipes) <= registers) return {};
  BlockOrderer orderer(plan);
  for (PlanBlockId block : plan.blocks.ids()) {
    const RegionKind kind = plan[plan[block].parent].kind;
    if (kind != RegionKind::Top && kind != RegionKind::Replicate) orderer.relieve(block, registers);
  }
  return {};
}

}  // namespace lanewise::vplan
