// The verifiers of the order of accesses, each tripped by a plan that is made wrong by hand.

#include <gtest/gtest.h>

#include "analysis/support.h"
#include "vplan/plain_target.h"
#include "vplan/recipes/recipes.h"
#include "vplan/slp/packs.h"

namespace lanewise::vplan {
namespace {

using analysis::Analysed;
using analysis::counted_loop;
using analysis::kOuter;

struct Planned {
  explicit Planned(const std::string& body)
      : code(counted_loop(body)), post_dominators(code.function), prover(code.analyses), shapes(code.analyses, kOuter) {
    EXPECT_FALSE(make_recipes({code.analyses, post_dominators, prover, shapes, kOuter}, PlainTarget(), recipes));
  }

  Step& step_of(ir::Op op) {
    return *std::ranges::find(recipes.schedule, op, [&](const Step& step) { return recipes[step.values[0]].op; });
  }

  Analysed code;
  analysis::PostDominators post_dominators;
  analysis::Prover prover;
  analysis::Shapes shapes;
  Recipes recipes;
};

/// `y[i] = y[i + offset]`
std::string shifted_copy(const std::string& offset) {
  return "%from = add i64 %i, " + offset + R"(
    %source = subscript i64 0, %from, 1, %n
    %target = subscript i64 0, %i, 1, %n
    %read = load i32 @y %base, %source
    store @y %base, %target, %read)";
}

TEST(AccessOrder, AStoreMayNotPassALoadOfItsOldValue) {
  for (const char* offset : {"0", "1", "%k"}) {
    Planned plan(shifted_copy(offset));
    verify_access_order(plan.recipes, 8);
    std::swap(plan.step_of(ir::Op::Load), plan.step_of(ir::Op::Store));
    EXPECT_THROW(verify_access_order(plan.recipes, 8), ir::VerifyError) << offset;
  }
}

TEST(AccessOrder, AStepMayNotBeLongerThanABackwardDistance) {
  const Planned plan(shifted_copy("-4"));
  verify_access_order(plan.recipes, 4);
  EXPECT_THROW(verify_access_order(plan.recipes, 8), ir::VerifyError);
}

TEST(AccessOrder, ARunTimeDistanceNeedsItsLimit) {
  Planned plan(shifted_copy("%k"));
  plan.recipes.body.limits.erase_if([](const Limit& limit) { return limit.kind == Limit::Kind::Distance; });
  EXPECT_THROW(verify_access_order(plan.recipes, 8), ir::VerifyError);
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
  for (ValueId value : code.function.insts_of(code.block("body"))) {
    if (code.function[value].op == ir::Op::Store) stores.push_back(value);
  }
  const std::array packs{Pack{Pack::Kind::Load, {code["%second"], code["%first"]}, {}, code["%first"]},
                         Pack{Pack::Kind::Store, stores, {}, stores[1]}};
  verify_access_order(code.analyses, kOuter, std::span(packs).first(1));
  verify_access_order(code.analyses, kOuter, std::span(packs).last(1));
  EXPECT_THROW(verify_access_order(code.analyses, kOuter, packs), ir::VerifyError);
}

}  // namespace
}  // namespace lanewise::vplan
