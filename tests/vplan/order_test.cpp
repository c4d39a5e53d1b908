// The verifiers of the order of accesses, each tripped by a plan that is made wrong by hand.

#include <gmock/gmock.h>

#include "analysis/support.h"
#include "vplan/plan/access_order.h"
#include "vplan/plan/verifier.h"
#include "vplan/slp/packs.h"
#include "vplan/support.h"

namespace lanewise::vplan {
namespace {

using analysis::Analysed;
using analysis::counted_loop;
using analysis::kOuter;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// The plan for `y[i] = y[i + offset] + 1`, where the offset is a number or the parameter `k`.
/// It subtracts what it loads, so that it is no scan.
Plan shifted_copy(const std::string& offset) {
  return complete_plan(
      lowered("kernel k(y: mut i32[n], m: i64, k: i64) { for i in 4..m { y[i] = 1 - y[i + " + offset + "] } }"));
}

TEST(AccessOrder, AStoreMayNotPassALoadOfItsOldValue) {
  for (const char* offset : {"0", "1", "k"}) {
    Plan plan = shifted_copy(offset);
    verify_access_order(plan);
    plan.sink_after({.recipe = first_recipe(plan, RecipeKind::Load)},
                    {.recipe = first_recipe(plan, RecipeKind::Store)});
    EXPECT_THROW(verify_access_order(plan), ir::VerifyError) << offset;
  }
}

TEST(AccessOrder, AStepMayNotBeLongerThanABackwardDistance) {
  Plan plan = shifted_copy("-4");
  EXPECT_EQ(plan.max_lanes, 4);
  verify(plan);
  plan.max_lanes = 8;
  EXPECT_THAT([&] { verify(plan); }, ThrowsMessage<ir::VerifyError>(HasSubstr("breaks the dependence")));
}

TEST(AccessOrder, ARunTimeDistanceNeedsItsCheck) {
  Plan plan = shifted_copy("k");
  for (const RuntimeCheck& check : std::exchange(plan.checks, {})) {
    if (!std::holds_alternative<check::Distance>(check)) plan.checks.add(check);
  }
  EXPECT_THROW(verify_access_order(plan), ir::VerifyError);
}

TEST(AccessOrder, OnlyAReplicateRegionMeetsAnUnknownDependence) {
  Plan plan = complete_plan(lowered("kernel k(x: u8[n], y: mut i32[256]) { for i in 0..n { y[x[i]] += 1 } }"));
  verify_access_order(plan);
  const RegionId region = plan.region_of(first_recipe(plan, RecipeKind::EachLane));
  const RecipeId store = first_recipe(plan, RecipeKind::ReplicatedEffect);
  plan.remove(store);
  plan.place(store, plan[region].successor, RecipeId::none);
  EXPECT_THROW(verify_access_order(plan), ir::VerifyError);
}

TEST(AccessOrder, PacksMayNotPassEachOther) {
  const Analysed code(counted_loop(R"(
    %even = subscript i64 0, 0, 1, 2
    %odd = subscript i64 0, 1, 1, 2
    store @y %base, %even, %i
    %first = load i64 @y %base, %odd
    store @y %base, %odd, %i
    %second = load i64 @y %base, %even)"));
  ir::Values stores;
  for (ir::ValueId value : code.function.insts_of(code.block("body"))) {
    if (code.function[value].op == ir::Op::Store) stores.push_back(value);
  }
  const Pack loads{Pack::Kind::Load, {code["%second"], code["%first"]}};
  const Pack both{Pack::Kind::Store, stores};
  const auto verify = [&](const std::vector<Pack>& packs) {
    Packing packing;
    packing.code = std::make_shared<StraightCode>(code.analyses, kOuter);
    packing.packs = packs;
    verify_access_order(packing);
  };
  verify({loads});
  verify({both});
  EXPECT_THROW(verify({loads, both}), ir::VerifyError);
}

}  // namespace
}  // namespace lanewise::vplan
