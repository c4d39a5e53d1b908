// Each rule of the plan's verifier, and the executor's audit of prices, tripped by a plan that is broken by hand.

#include "vplan/plan/verifier.h"

#include <gmock/gmock.h>

#include "ir/verifier.h"
#include "vplan/support.h"

namespace lanewise::vplan {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// The vector loop holds a replicate region, a guard with a merge, and an inner loop, in that order.
constexpr const char* kEveryRegion = R"(
  kernel k(x: f64[n], y: out f64[n]) {
    var state = 0.0
    for i in 0..n {
      state = state * state + x[i]
      var v = state
      if v > 100 { v = sqrt(sqrt(v) / x[i]) / v }
      while v > 1 { v = v * 0.75 - 1 }
      y[i] = v
    }
  })";

class PlanVerifier : public testing::Test {
 protected:
  /// Checks that the damage done since the last call breaks `rule`, and undoes it.
  void expect_broken(const char* rule) {
    EXPECT_THAT([&] { verify(plan); }, ThrowsMessage<ir::VerifyError>(HasSubstr(rule)));
    plan = sound;
  }

  Region& loop() { return plan.regions[RegionId::loop]; }
  Version& version() { return plan.skeleton.versions.back(); }

  const Plan sound = complete_plan(lowered(kEveryRegion));
  Plan plan = sound;
  const RecipeId load = first_recipe(sound, RecipeKind::Load);
  const RecipeId store = first_recipe(sound, RecipeKind::Store);
  const RecipeId merge = first_recipe(sound, RecipeKind::Merge);
  const RecipeId exit = first_recipe(sound, RecipeKind::ExitIf);
  const RegionId replicate = sound.region_of(first_recipe(sound, RecipeKind::EachLane));
  const RegionId guard = sound.region_of(first_recipe(sound, RecipeKind::EnterIf));
  const RegionId inner_loop = sound.region_of(exit);
};

TEST_F(PlanVerifier, AcceptsThePlanAsMade) { EXPECT_NO_THROW(verify(plan)); }

TEST_F(PlanVerifier, ChecksTheLinksOfRecipes) {
  plan.recipes.add(sound[store]);
  expect_broken("a recipe lies in no region's chain");
  plan[load].previous = store;
  expect_broken("its links disagree");
  plan[store].block = plan.preheader();
  expect_broken("its links disagree");
  plan.blocks[plan.preheader()].last = RecipeId::none;
  expect_broken("a block does not end with its last recipe");
}

TEST_F(PlanVerifier, ChecksThatARegionHasOneEntryAndOneExit) {
  loop().entry = loop().exit;
  expect_broken("entry has a predecessor in it");
  loop().exit = plan[inner_loop].predecessor;
  expect_broken("exit has a successor in it");
  plan.regions[RegionId::top].exit = plan.preheader();
  expect_broken("exit has a successor in it");
  plan.blocks[loop().entry].successor = RegionId::none;
  expect_broken("chain ends before its exit");
}

TEST_F(PlanVerifier, ChecksTheLinksOfBlocksAndRegions) {
  plan.blocks[loop().exit].parent = guard;
  expect_broken("names another region as its parent");
  plan.regions[guard].parent = RegionId::top;
  expect_broken("a region's links disagree");
  plan.regions[guard].predecessor = loop().entry;
  expect_broken("a region's links disagree");
  plan.blocks[plan[guard].successor].predecessor = replicate;
  expect_broken("a block's links disagree");
}

TEST_F(PlanVerifier, ChecksControlRecipes) {
  plan.split_block(loop().exit, store, plan.add_region(RegionKind::Guard));
  expect_broken("a region has no control recipe");
  for (const RegionId region : {guard, replicate}) {
    plan.remove(plan.control_of(region));
    expect_broken("must start with its control recipe");
  }
  plan.split_block(plan[replicate].entry, plan.control_of(replicate), plan.add_region(RegionKind::Guard));
  expect_broken("a replicate region must be one block");
}

TEST_F(PlanVerifier, ChecksExitsAndMerges) {
  ++plan[exit].imm;
  expect_broken("a stray exit");
  plan.append(loop().exit, sound[exit]);
  expect_broken("a stray exit");
  plan.enclose(store, store, RegionKind::InnerLoop);
  expect_broken("an inner loop has no exit");
  plan[merge].operands.push_back(load);
  expect_broken("a value for each way to it");
  plan.insert_after(load, sound[merge]);
  expect_broken("a merge must follow a region");
}

TEST_F(PlanVerifier, ChecksThatOperandsAreComputedOnEveryPath) {
  const char* rule = "an operand is not computed before it";
  const RecipeId in_guard = sound[merge].operands[1];
  const RecipeId inner_phi = first_recipe(sound, RecipeKind::InnerPhi);
  const RecipeId past_the_exit = sound[sound[inner_loop].exit].last;
  ASSERT_EQ(sound.region_of(in_guard), guard);

  plan.sink_after({.recipe = load}, {.recipe = store});
  expect_broken(rule);
  plan[store].operands[2] = RecipeId::none;
  expect_broken(rule);
  plan[store].operands[2] = in_guard;
  expect_broken(rule);
  plan[store].operands[2] = past_the_exit;
  expect_broken(rule);
  plan[merge].operands[0] = in_guard;  // This is the way that skips the guard.
  expect_broken(rule);
  plan[inner_phi].operands.back() = store;
  expect_broken(rule);
  plan[load].mask = sound[exit].operands[0];
  expect_broken(rule);
}

TEST_F(PlanVerifier, ChecksEachRecipeAgainstItsKind) {
  plan[store].mask = load;
  expect_broken("its mask is no condition");
  plan[store].operands.pop_back();
  expect_broken("its operands do not suit its kind");
  plan[store].operands[0] = plan.position;  // A base must be uniform,
  expect_broken("its operands do not suit its kind");
  plan[store].operands[1] = load;  // and a contiguous index must not vary.
  expect_broken("its operands do not suit its kind");
  plan.insert_after(store, {.kind = RecipeKind::Leave, .operands = {load}});
  expect_broken("its operands do not suit its kind");
}

TEST_F(PlanVerifier, AsksOnlyWhatThePassesSoFarPromise) {
  plan[load].kind = RecipeKind::Read;
  plan.form = Plan::Form::Ordered;
  EXPECT_NO_THROW(verify(plan));
  plan.form = Plan::Form::Selected;
  expect_broken("a placeholder is left");

  plan[load].width = 0;
  plan.form = Plan::Form::Selected;
  EXPECT_NO_THROW(verify(plan));
  plan.form = Plan::Form::Sized;
  expect_broken("it has no width");
}

TEST_F(PlanVerifier, ChecksTheSkeleton) {
  plan.skeleton.versions.clear();
  expect_broken("a skeleton has no version");
  version().vf *= 2;
  expect_broken("a version is wider than its skeleton");
  ++version().uf;
  expect_broken("a version is wider than its skeleton");
  plan.limit_lanes(2);
  expect_broken("a step is longer than the dependences allow");
  version().is_masked = true;
  plan.may_mask_tail = false;
  expect_broken("an access that cannot be masked");

  const RecipeId removed = plan.insert_after(store, sound[store]);
  plan.remove(removed);
  version().overrides.push_back({removed, RecipeKind::ScalarizedStore});
  expect_broken("a removed recipe is overridden");
  version().overrides.push_back({load, RecipeKind::ScalarizedStore});
  expect_broken("its override does not suit it");
}

/// A function that compiles a plain stream, whose plan is edited after `pass`.
auto compiling(std::string_view pass, const std::function<void(Plan&)>& edit) {
  return [=] { compile_with_edit(lowered("kernel k(x: f32[n], y: out f32[n]) { y = x * x }"), pass, edit); };
}

TEST(Pipeline, NamesThePassAfterWhichAPlanIsBroken) {
  const auto lose_load = [](Plan& plan) { plan.remove(first_recipe(plan, RecipeKind::Read)); };
  EXPECT_THAT(compiling("build_recipes", lose_load),
              ThrowsMessage<ir::VerifyError>(HasSubstr("after classify_phis: an operand is not computed")));
}

TEST(Audit, FindsAnOperationThatWasNotPriced) {
  const auto change_operation = [](Plan& plan) { plan[first_recipe(plan, RecipeKind::Widen)].op = ir::Op::FAdd; };
  EXPECT_THAT(compiling("complete_skeleton", change_operation),
              ThrowsMessage<ir::VerifyError>(HasSubstr("`widen` priced 0 of fadd but emitted 1")));
}

TEST(Audit, CountsTheOperationsOfEveryVersion) {
  for (const Version::Role role : {Version::Role::Main, Version::Role::Epilogue}) {
    const auto overprice = [&](Plan& plan) {
      for (Version& version : plan.skeleton.versions) {
        if (version.role != role) continue;
        version.priced.value().push_back({first_recipe(plan, RecipeKind::Load), ir::Op::Load, 1});
      }
    };
    EXPECT_THAT(compiling("complete_skeleton", overprice),
                ThrowsMessage<ir::VerifyError>(HasSubstr("priced 2 of load but emitted 1")));
  }
}

TEST(Audit, HoldsEachRecipeToItsOwnPrice) {
  const auto bill_another = [](Plan& plan) {
    for (PricedOperations& priced : plan.skeleton.versions.back().priced.value()) {
      if (priced.op == ir::Op::FMul) priced.recipe = first_recipe(plan, RecipeKind::Store);
    }
  };
  EXPECT_THAT(compiling("complete_skeleton", bill_another), ThrowsMessage<ir::VerifyError>(HasSubstr("of fmul but")));
}

}  // namespace
}  // namespace lanewise::vplan
