#include "vplan/transforms/find_readers.h"

namespace lanewise::vplan {
namespace {

/// Cold code computes a value afresh for each use, so it takes only a few steps back.
constexpr int kDeepestInColdCode = 3;

class ReaderFinder {
 public:
  explicit ReaderFinder(Plan& plan) : plan_(plan), is_hot_(plan.recipes.size()) {}

  void run() {
    const auto recipes = plan_.recipes_in(RegionId::top);
    for (RecipeId id : recipes) {
      if (has(plan_[id].kind, kEffect)) make_hot(id);
    }
    while (!pending_.empty()) {
      const RecipeId id = pending_.back();
      pending_.pop_back();
      visit(id);
    }
    for (RecipeId id : recipes) {
      Recipe& recipe = plan_[id];
      if (can_wait(recipe) && !recipe.is_read_as_vectors) recipe.timing = Timing::InColdCode;
    }
  }

 private:
  static bool can_wait(const Recipe& recipe) {
    return (recipe.kind == RecipeKind::Widen && recipe.timing == Timing::InPlace) || recipe.kind == RecipeKind::Counter;
  }

  void make_hot(RecipeId id) {
    if (std::exchange(is_hot_[id], 1) == 0) pending_.push_back(id);
  }

  void read(RecipeId id) {
    plan_[id].is_read_as_vectors = true;
    make_hot(id);
  }

  void read_when_cold(RecipeId id, int depth) {
    const Recipe& recipe = plan_[id];
    if (depth == kDeepestInColdCode || !can_wait(recipe)) {
      read(id);
      return;
    }
    for (RecipeId operand : recipe.operands) read_when_cold(operand, depth + 1);
  }

  void visit_check(const Recipe& check) {
    const bool is_quick = check.quick_tests > 0;
    for (RecipeId operand : check.operands) read_when_cold(operand, 0);
    if (!is_quick) read(check.operands[0]);
    if (check.is_masked()) read_when_cold(check.mask, is_quick ? 0 : kDeepestInColdCode);
  }

  void visit(RecipeId id) {
    const Recipe& recipe = plan_[id];
    if (recipe.kind == RecipeKind::Require) {
      visit_check(recipe);
      return;
    }
    const bool reads_state = recipe.kind == RecipeKind::LiveOut || recipe.kind == RecipeKind::FirstValue;
    // With exits, a serial phi takes its next value from the last lane before one.
    const bool reads_own_lane = plan_[plan_.region_of(id)].kind == RegionKind::Replicate &&
                                !(recipe.kind == RecipeKind::SerialPhi && plan_.has_exits);
    const auto use = [&](RecipeId operand) {
      const bool is_scalar = reads_state || (reads_own_lane && plan_[operand].block == recipe.block);
      is_scalar ? make_hot(operand) : read(operand);
    };
    std::ranges::for_each(recipe.operands, use);
    if (recipe.is_masked()) use(recipe.mask);
  }

  Plan& plan_;
  ir::Table<RecipeId, std::uint8_t> is_hot_;
  ir::SmallVector<RecipeId, 64> pending_;
};

/// The mask from outside a replicate region that all its work is under, or none.
RecipeId common_mask(const Plan& plan, RecipeId control) {
  RecipeId mask = RecipeId::none;
  for (RecipeId id = plan[control].next; id != RecipeId::none; id = plan[id].next) {
    const Recipe& member = plan[id];
    if (ir::has(member.op, ir::kPure)) {
      // What the skipped lanes would have computed must not be wanted.
      if (member.is_read_as_vectors) return RecipeId::none;
      continue;
    }
    if (!member.is_masked() || plan[member.mask].block == member.block) return RecipeId::none;
    if (mask != RecipeId::none && mask != member.mask) return RecipeId::none;
    mask = member.mask;
  }
  return mask;
}

}  // namespace

Obstacle find_readers(Candidate& candidate) {
  Plan& plan = candidate.plan;
  ReaderFinder(plan).run();
  for (RegionId region : plan.regions.ids()) {
    if (plan[region].kind != RegionKind::Replicate) continue;
    const RecipeId control = plan.control_of(region);
    plan[control].mask = common_mask(plan, control);
    if (plan[control].is_masked()) plan[control].kind = RecipeKind::EachSetLane;
  }
  return {};
}

}  // namespace lanewise::vplan
