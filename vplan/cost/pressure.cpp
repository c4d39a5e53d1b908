#include "vplan/cost/pressure.h"

namespace lanewise::vplan {
namespace {

/// Whether a recipe keeps a whole row between steps that no operand stands for.
bool keeps_row(const Recipe& recipe) {
  return recipe.kind == RecipeKind::Selection || recipe.kind == RecipeKind::Selected ||
         (recipe.kind == RecipeKind::Accumulate && recipe.op != ir::Op::Popcount);
}

class RegisterCounter {
 public:
  RegisterCounter(const Plan& plan, const Target& target, int vf)
      : plan_(plan),
        target_(target),
        geometry_(plan, vf, 1),
        is_live_(plan.recipes.size()),
        users_(plan.recipes.size()) {}

  Pressure run() {
    const auto recipes = plan_.recipes_in(RegionId::loop);
    for (RecipeId id : recipes) {
      if (plan_[id].kind == RecipeKind::Reduction) read(plan_[id].operands[0]);
      if (keeps_row(plan_[id])) vectors_ += static_cast<float>(geometry_.pieces_of(plan_[id]));
      if (plan_[id].kind == RecipeKind::Selection) pressure_.shared += 1;  // The step's position.
      for (RecipeId operand : plan_[id].operands) ++users_[operand];
    }
    pressure_.carried = vectors_;
    for (std::size_t k = recipes.size(); k-- > 0;) {
      const Recipe& recipe = plan_[recipes[k]];
      if (is_live_[recipes[k]] != 0) count(recipes[k], -1);
      if (plan_.is_cold(recipes[k]) || recipe.timing == Timing::InColdCode || has(recipe.kind, kIsPhi)) continue;
      for (RecipeId operand : recipe.operands) read(operand);
      if (recipe.is_masked()) read(recipe.mask);
      pressure_.vectors = std::max(pressure_.vectors, vectors_);
      pressure_.masks = std::max(pressure_.masks, masks_);
    }
    return pressure_;
  }

 private:
  /// Its user can take it from memory or from its own operand, so it seldom needs a register.
  bool is_folded(RecipeId id) const {
    const Recipe& recipe = plan_[id];
    if (recipe.kind == RecipeKind::Load) return users_[id] <= 1;
    return recipe.kind == RecipeKind::Column || recipe.op == ir::Op::Not;
  }

  void count(RecipeId id, float sign) {
    const Recipe& recipe = plan_[id];
    if (!recipe.varies() || recipe.timing != Timing::InPlace || is_folded(id)) return;
    const bool is_mask = recipe.element.is_bool() && target_.mask_registers > 0;
    (is_mask ? masks_ : vectors_) += sign * static_cast<float>(geometry_.pieces_of(recipe));
  }

  void read(RecipeId id) {
    const Recipe& recipe = plan_[id];
    if (plan_.is_cold(id) || std::exchange(is_live_[id], 1) != 0) return;
    count(id, 1);
    // A spilled invariant is only read, often as a memory operand, so it counts half.
    if (recipe.kind == RecipeKind::LiveIn && recipe.element.is_float()) pressure_.shared += 0.5F;
    if (recipe.kind == RecipeKind::Table) {
      pressure_.shared +=
          static_cast<float>(recipe.imm * recipe.element.bits()) / static_cast<float>(plan_.register_bits);
    }
  }

  const Plan& plan_;
  const Target& target_;
  Geometry geometry_;
  ir::Table<RecipeId, std::uint8_t> is_live_;
  ir::Table<RecipeId, int> users_;
  float vectors_ = 0;  // Live at this point of the walk.
  float masks_ = 0;
  Pressure pressure_;
};

}  // namespace

Pressure count_registers(const Plan& plan, const Target& target, int vf) {
  return RegisterCounter(plan, target, vf).run();
}

}  // namespace lanewise::vplan
