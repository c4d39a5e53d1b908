// `split_block`, `enclose` and `sink_after` keep every region a chain with one entry and one exit.

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "vplan/plan/verifier.h"
#include "vplan/support.h"

namespace lanewise::vplan {
namespace {

using Node = Plan::Node;

/// Makes random edits to a plan, and the same to a model that knows no blocks: for each region, a list of its recipes
/// and regions.
class RandomEditor {
 public:
  explicit RandomEditor(unsigned seed) : random_(seed), flag_(plan_.add_constant(ir::kBool, 1)) {}

  void edit() {
    const RegionId region = open_regions_[below(open_regions_.size())];
    switch (below(6)) {
      case 0:
      case 1: add_recipe(region); break;
      case 2: add_guard(region); break;
      case 3: enclose(region); break;
      default: sink(region); break;
    }
  }

  void check() {
    verify(plan_);
    std::vector<std::pair<RecipeId, RegionId>> actual;
    for (RecipeId id : plan_.recipes_in(RegionId::loop)) actual.emplace_back(id, plan_.region_of(id));
    std::vector<std::pair<RecipeId, RegionId>> expected;
    flatten(RegionId::loop, expected);
    ASSERT_EQ(actual, expected);
  }

  int regions_sunk_to_the_end = 0;
  int last_regions_sunk = 0;

 private:
  /// A recipe, or a region and its merges.
  struct Item {
    Node node;
    Recipes merges = {};

    bool is_region() const { return node.region != RegionId::none; }
  };

  std::size_t below(std::size_t end) { return random_() % end; }

  void flatten(RegionId region, std::vector<std::pair<RecipeId, RegionId>>& list) {
    if (controls_.contains(region)) list.emplace_back(controls_[region], region);
    for (const Item& item : items_[region]) {
      if (item.is_region()) {
        flatten(item.node.region, list);
      } else {
        list.emplace_back(item.node.recipe, region);
      }
      for (RecipeId merge : item.merges) list.emplace_back(merge, region);
    }
  }

  /// The place after so many of a region's items, as a block and the recipe before it there, if any.
  std::pair<PlanBlockId, RecipeId> place_after(RegionId region, std::size_t count) {
    if (count == 0) return {plan_[region].entry, region == RegionId::loop ? RecipeId::none : controls_[region]};
    const Item& item = items_[region][count - 1];
    if (!item.is_region()) return {plan_[item.node.recipe].block, item.node.recipe};
    return {plan_[item.node.region].successor, item.merges.empty() ? RecipeId::none : item.merges.back()};
  }

  void insert(RegionId region, std::size_t index, const Item& item) {
    items_[region].insert(items_[region].begin() + static_cast<std::ptrdiff_t>(index), item);
  }

  Item take(RegionId region, std::size_t index) {
    Item item = items_[region][index];
    items_[region].erase(items_[region].begin() + static_cast<std::ptrdiff_t>(index));
    return item;
  }

  void add_recipe(RegionId region) {
    const std::size_t index = below(items_[region].size() + 1);
    const auto [block, previous] = place_after(region, index);
    const RecipeId id = plan_.recipes.add({.kind = RecipeKind::Constant});
    plan_.place(id, block, previous);
    insert(region, index, {{.recipe = id}});
  }

  void add_guard(RegionId region) {
    const std::size_t index = below(items_[region].size() + 1);
    const auto [block, previous] = place_after(region, index);
    const RegionId guard = plan_.add_region(RegionKind::Guard);
    const PlanBlockId rest = plan_.split_block(block, previous, guard);
    controls_[guard] = plan_.append(plan_[guard].entry, {.kind = RecipeKind::EnterIf, .operands = {flag_}});

    Item item{{.region = guard}};
    for (std::size_t count = below(3); count > 0; --count) {
      const RecipeId merge = plan_.recipes.add({.kind = RecipeKind::Merge, .operands = {flag_, flag_}});
      plan_.place(merge, rest, item.merges.empty() ? RecipeId::none : item.merges.back());
      item.merges.push_back(merge);
    }
    insert(region, index, item);
    open_regions_.push_back(guard);
  }

  void enclose(RegionId region) {
    const std::vector<Item>& items = items_[region];
    const std::size_t index = below(items.size() + 1);
    std::vector<Item> run;
    for (std::size_t most = 1 + below(3); most > 0 && index < items.size() && !items[index].is_region(); --most) {
      run.push_back(take(region, index));
    }
    if (run.empty()) return;
    const RecipeId first = run.front().node.recipe;
    const RegionId replicate = plan_.enclose(first, run.back().node.recipe, RegionKind::Replicate);
    controls_[replicate] = plan_.insert_before(first, {.kind = RecipeKind::EachLane});
    items_[replicate] = run;
    insert(region, index, {{.region = replicate}});
  }

  void sink(RegionId region) {
    const std::vector<Item>& items = items_[region];
    if (items.size() < 2) return;
    const std::size_t to = 1 + below(items.size() - 1);
    const std::size_t from = below(to);
    if (items[from].is_region()) {
      if (to + 1 == items.size()) ++regions_sunk_to_the_end;
      if (plan_[items[from].node.region].successor == plan_[region].exit) ++last_regions_sunk;
    }
    plan_.sink_after(items[from].node, items[to].node);
    insert(region, to, take(region, from));
  }

  std::mt19937 random_;
  Plan plan_;
  RecipeId flag_;
  std::map<RegionId, std::vector<Item>> items_;
  std::map<RegionId, RecipeId> controls_;
  std::vector<RegionId> open_regions_{RegionId::loop};  // Those that may hold regions.
};

TEST(PlanEdits, AgreeWithAListOfListsAndKeepThePlanSound) {
  int regions_sunk_to_the_end = 0;
  int last_regions_sunk = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomEditor editor(seed);
    for (int k = 0; k < 60; ++k) {
      editor.edit();
      ASSERT_NO_FATAL_FAILURE(editor.check());
    }
    regions_sunk_to_the_end += editor.regions_sunk_to_the_end;
    last_regions_sunk += editor.last_regions_sunk;
  }
  // These are the moves that change a region's exit.
  EXPECT_GT(regions_sunk_to_the_end, 50);
  EXPECT_GT(last_regions_sunk, 50);
}

TEST(PlanEdits, AReplicateRegionSunkToTheEndLeavesTheLoopANewExit) {
  const char* source = R"(
    kernel k(x: u8[n], bins: mut i32[256], y: out u8[n]) {
      for i in 0..n {
        bins[x[i]] += 1
        y[i] = x[i] + 1
      }
    })";
  compile_with_edit(lowered(source), "form_replicate_regions", [](Plan& plan) {
    const RegionId replicate = plan.region_of(first_recipe(plan, RecipeKind::EachLane));
    const RecipeId store = first_recipe(plan, RecipeKind::Write);
    ASSERT_EQ(plan.recipes_in(RegionId::loop).back(), store);

    plan.sink_after({.region = replicate}, {.recipe = store});
    EXPECT_EQ(plan[replicate].predecessor, plan[store].block);
    EXPECT_EQ(plan[RegionId::loop].exit, plan[replicate].successor);
  });
}

}  // namespace
}  // namespace lanewise::vplan
