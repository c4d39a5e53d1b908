#include "vplan/plan/verifier.h"

#include <string>

#include "ir/verifier.h"
#include "vplan/plan/access_order.h"
#include "vplan/plan/repetition.h"
#include "vplan/recipes/behavior.h"

namespace lanewise::vplan {
namespace {

void require(bool holds, std::string_view rule) {
  if (!holds) throw ir::VerifyError(std::string(rule));
}

bool is_lane_walk(RecipeKind kind) {
  return kind == RecipeKind::EachLane || kind == RecipeKind::EachSetLane || kind == RecipeKind::UnrolledLanes;
}

class Verifier {
 public:
  explicit Verifier(const Plan& plan) : plan_(plan), is_available_(plan.recipes.size()) {}

  void run() {
    check_links(RegionId::top);
    const auto is_placed = [](const Recipe& recipe) { return recipe.block != PlanBlockId::none; };
    require(std::ranges::count_if(plan_.recipes, is_placed) == linked_recipes_, "a recipe lies in no region's chain");
    check_recipes(RegionId::top);
    if (plan_.form >= Plan::Form::Ordered) verify_access_order(plan_);
    if (plan_.form == Plan::Form::Complete) check_skeleton();
  }

 private:
  void require_of(RecipeId id, bool holds, std::string_view rule) const {
    if (holds) return;
    throw ir::VerifyError(std::string(rule) + ", at the recipe %" + std::to_string(ir::index_of(id)) + " (" +
                          std::string(name_of(plan_[id].kind)) + ")");
  }

  void check_links(PlanBlockId id) {
    RecipeId previous = RecipeId::none;
    for (RecipeId recipe : plan_.recipes_in(id)) {
      require_of(recipe, plan_[recipe].block == id && plan_[recipe].previous == previous, "its links disagree");
      previous = recipe;
      ++linked_recipes_;
    }
    require(plan_[id].last == previous, "a block does not end with its last recipe");
  }

  void check_links(RegionId id) {
    const Region& region = plan_[id];
    require(plan_[region.entry].predecessor == RegionId::none, "a region's entry has a predecessor in it");
    require(plan_[region.exit].successor == RegionId::none, "a region's exit has a successor in it");
    for (PlanBlockId block = region.entry;;) {
      require(plan_[block].parent == id, "a block names another region as its parent");
      check_links(block);
      if (block == region.exit) return;
      const RegionId child = plan_[block].successor;
      require(child != RegionId::none, "a region's chain ends before its exit");
      require(plan_[child].parent == id && plan_[child].predecessor == block, "a region's links disagree");
      check_links(child);
      block = plan_[child].successor;
      require(plan_[block].predecessor == child, "a block's links disagree");
    }
  }

  /// Walks a region in the order in which it runs, keeping track of the values that are sure to be there.
  void check_recipes(RegionId id) {
    const Region& region = plan_[id];
    check_control(id);
    const std::size_t outside = available_.size();
    std::optional<std::size_t> before_first_exit;
    int ways_out = 0;
    Recipes phis;
    if (region.kind == RegionKind::Guard) check_merges(id, ways_out++);
    for (PlanBlockId block = region.entry;; block = plan_.next_block(block)) {
      for (RecipeId recipe : plan_.recipes_in(block)) {
        check_recipe(recipe);
        if (has(plan_[recipe].kind, kIsPhi)) phis.push_back(recipe);
        if (plan_[recipe].kind != RecipeKind::ExitIf) continue;
        require_of(recipe, region.kind == RegionKind::InnerLoop && plan_[recipe].imm == ways_out, "a stray exit");
        before_first_exit = before_first_exit.value_or(available_.size());
        check_merges(id, ways_out++);
      }
      if (block == region.exit) break;
      check_recipes(plan_[block].successor);
    }
    for (RecipeId phi : phis) check_use(phi, plan_[phi].operands.back());
    if (region.kind == RegionKind::Guard) check_merges(id, ways_out++);
    for (RecipeId merge : id == RegionId::top ? Recipes{} : plan_.merges_after(id)) {
      require_of(merge, std::ssize(plan_[merge].operands) == ways_out, "it needs a value for each way to it");
    }
    require(region.kind != RegionKind::InnerLoop || before_first_exit, "an inner loop has no exit");
    forget_from(region.kind == RegionKind::Guard ? outside : before_first_exit.value_or(available_.size()));
  }

  void check_control(RegionId id) const {
    const RegionKind kind = plan_[id].kind;
    if (kind != RegionKind::Guard && kind != RegionKind::Replicate) return;
    const RecipeId control = plan_.control_of(id);
    require(control != RecipeId::none, "a region has no control recipe");
    const RecipeKind first = plan_[control].kind;
    require_of(control, kind == RegionKind::Guard ? first == RecipeKind::EnterIf : is_lane_walk(first),
               "a region must start with its control recipe");
    require(kind == RegionKind::Guard || plan_[id].entry == plan_[id].exit, "a replicate region must be one block");
  }

  void check_merges(RegionId region, int way) const {
    for (RecipeId merge : plan_.merges_after(region)) {
      if (way < std::ssize(plan_[merge].operands)) check_use(merge, plan_[merge].operands[way]);
    }
  }

  void check_use(RecipeId user, RecipeId value) const {
    require_of(user, plan_.recipes.contains(value) && is_available_[value] != 0,
               "an operand is not computed before it");
  }

  void check_recipe(RecipeId id) {
    const Recipe& recipe = plan_[id];
    const Behavior& behavior = behavior_of(recipe.kind);
    if (recipe.kind == RecipeKind::Merge) {
      require_of(id, plan_[recipe.block].predecessor != RegionId::none, "a merge must follow a region");
    } else {
      const std::size_t earlier = recipe.operands.size() - (has(recipe.kind, kIsPhi) ? 1 : 0);
      for (RecipeId operand : std::span(recipe.operands).first(earlier)) check_use(id, operand);
    }
    if (recipe.is_masked()) {
      check_use(id, recipe.mask);
      require_of(id, plan_[recipe.mask].element.is_bool(), "its mask is no condition");
    }
    require_of(id, fits_signature(plan_, recipe, behavior.operands), "its operands do not suit its kind");
    require_of(id, plan_.form < Plan::Form::Selected || behavior.price != nullptr, "a placeholder is left");
    require_of(id, plan_.form < Plan::Form::Sized || recipe.width != 0, "it has no width");
    is_available_[id] = 1;
    available_.push_back(id);
  }

  void forget_from(std::size_t count) {
    for (; available_.size() > count; available_.pop_back()) is_available_[available_.back()] = 0;
  }

  void check_skeleton() const {
    require(!plan_.skeleton.versions.empty(), "a skeleton has no version");
    for (const Version& version : plan_.skeleton.versions) {
      require(version.vf == plan_.skeleton.vf && version.uf <= plan_.skeleton.uf,
              "a version is wider than its skeleton");
      require(version.lanes() <= plan_.max_lanes, "a step is longer than the dependences allow");
      require(!version.is_masked || plan_.may_mask_tail, "a masked version has an access that cannot be masked");
      require(!version.overlaps || may_repeat_iterations(plan_), "a version repeats iterations that must run once");
      for (const auto [id, kind] : version.overrides) {
        require_of(id, plan_[id].block != PlanBlockId::none, "a removed recipe is overridden");
        require_of(id, fits_signature(plan_, plan_[id], behavior_of(kind).operands), "its override does not suit it");
      }
    }
  }

  const Plan& plan_;
  ir::Table<RecipeId, std::uint8_t> is_available_;
  std::vector<RecipeId> available_;
  std::ptrdiff_t linked_recipes_ = 0;
};

}  // namespace

void verify(const Plan& plan) { Verifier(plan).run(); }

}  // namespace lanewise::vplan
