#include <gtest/gtest.h>

#include "analysis/support.h"

namespace lanewise::analysis {
namespace {

Polynomial times(std::int64_t scale, ir::ValueId atom) { return Polynomial{}.add(Polynomial::atom(atom), scale); }

TEST(ScalarEvolution, ExpandsArithmeticIntoOnePolynomial) {
  const Analysed code(counted_loop(R"(
    %sum = add i64 %i, 3
    %scaled = shl i64 %sum, 2
    %less = sub i64 %scaled, %i
    %nothing = sub i64 %less, %less
    %row = mul i64 %sum, %n
    %index = subscript i64 %i, %sum, %n, %n)"));
  const ScalarEvolution& evolution = code.analyses.evolution;
  EXPECT_EQ(evolution.polynomial(code["%less"]), times(3, code["%i"]).add(12));
  EXPECT_EQ(evolution.polynomial(code["%nothing"]).as_constant(), 0);

  Polynomial row = multiply(times(1, code["%i"]), times(1, code["%n"]))->add(times(3, code["%n"]));
  EXPECT_EQ(evolution.polynomial(code["%row"]), row);
  EXPECT_EQ(evolution.polynomial(code["%index"]), row.add(times(1, code["%i"])));
}

TEST(ScalarEvolution, KeepsOtherOperationsAsAtoms) {
  const Analysed code(counted_loop(R"(
    %half = sdiv i64 %i, 2
    %shifted = shl i64 1, %i
    %square = mul i64 %i, %i
    %fourth = mul i64 %square, %square)"));
  for (const char* name : {"%half", "%shifted", "%fourth"})
    EXPECT_EQ(code.analyses.evolution.polynomial(code[name]), Polynomial::atom(code[name])) << name;
}

TEST(ScalarEvolution, FindsInductionsOnlyWhereTheStepIsInvariant) {
  const char* phis = R"(
    %down = phi i64 [entry: %n], [latch: %down_next]
    %walk = phi i64 [entry: 0], [latch: %walk_next]
    %triangle = phi i64 [entry: 0], [latch: %triangle_next]
    %power = phi i64 [entry: 1], [latch: %power_next])";
  const char* body = R"(
    %halfway = sub i64 %down, 5
    %down_next = add i64 %halfway, 2
    %walk_next = add i64 %k, %walk
    %triangle_next = add i64 %triangle, %i
    %power_next = mul i64 %power, 2)";
  const Analysed code(counted_loop(body, phis));
  const ScalarEvolution& evolution = code.analyses.evolution;

  const Induction down = evolution.induction(code["%down"]).value();
  EXPECT_EQ(down.start, code["%n"]);
  EXPECT_EQ(down.step.as_constant(), -3);
  EXPECT_EQ(evolution.induction(code["%walk"]).value().step, Polynomial::atom(code["%k"]));
  for (const char* name : {"%triangle", "%power", "%halfway"}) EXPECT_FALSE(evolution.induction(code[name])) << name;
}

TEST(ScalarEvolution, ReadsTheGuardFromTheHeader) {
  const Analysed code(counted_loop(""));
  const Guard guard = code.analyses.evolution.guard(kOuter).value();
  EXPECT_EQ(guard.counter, code["%i"]);
  EXPECT_EQ(guard.bound, code["%n"]);
  EXPECT_EQ(guard.step, 1);
  EXPECT_TRUE(guard.is_signed);
  EXPECT_FALSE(guard.inclusive);
}

}  // namespace
}  // namespace lanewise::analysis
