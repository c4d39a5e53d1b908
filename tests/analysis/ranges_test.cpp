// Intervals, and the proofs that stand on them.

#include <gtest/gtest.h>

#include <random>

#include "analysis/prover.h"
#include "analysis/support.h"
#include "ir/evaluate.h"

namespace lanewise::analysis {
namespace {

using Bounds = std::pair<std::int64_t, std::int64_t>;

Bounds bounds(const Analysed& code, const char* value) {
  const Interval interval = code.analyses.ranges[code[value]];
  return {interval.low, interval.high};
}

TEST(Ranges, FollowWideningArithmetic) {
  const Analysed code(counted_loop(R"(
    %byte = argument i8 #8
    %wide = zext i32 %byte
    %signed = sext i32 %byte
    %product = mul i32 %wide, %signed
    %rounded = add i32 %wide, 1
    %half = ashr i32 %rounded, 1
    %wraps = mul i32 %product, 100000
    %digit = urem i64 %k, 10)"));
  EXPECT_EQ(bounds(code, "%product"), Bounds(-128 * 255, 127 * 255));
  EXPECT_EQ(bounds(code, "%half"), Bounds(0, 128));
  EXPECT_EQ(bounds(code, "%wraps"), Bounds(INT32_MIN, INT32_MAX));
  EXPECT_EQ(bounds(code, "%digit"), Bounds(0, 9));
}

TEST(Ranges, BoundACounterByItsLastTest) {
  const Analysed code(counted_loop(""));
  EXPECT_EQ(bounds(code, "%i"), Bounds(0, ir::kMaxExtent));
  EXPECT_EQ(code.analyses.ranges.of(Polynomial::atom(code["%i"]).add(-1)).value().low, -1);
  EXPECT_FALSE(code.analyses.ranges.of(Polynomial::atom(code["%k"]).add(-1))) << "it may wrap";
}

TEST(Ranges, IgnoreAPoisonInput) {
  const Analysed code(counted_loop(R"(
      %low = and i64 %k, 7
      branch true, join, dead
    dead:
      jump join
    join:
      %merged = phi i64 [body: %low], [dead: poison])"));
  EXPECT_EQ(bounds(code, "%merged"), Bounds(0, 7));
}

Interval random_byte_interval(std::mt19937& random) {
  const int low = random() % 3 == 0 ? static_cast<int>(random() % 9) - 4 : static_cast<std::int8_t>(random());
  return {low, std::min<int>(low + static_cast<int>(random() % 24), INT8_MAX)};
}

void check_every_result(const Analysed& code, Interval a, Interval b) {
  const ir::Op op = code.function[code["%result"]].op;
  const KnownRange known[] = {{code["%a"], a}, {code["%b"], b}};
  const Interval claimed = Ranges(code.function, code.analyses.evolution, known)[code["%result"]];
  for (std::int64_t x = a.low; x <= a.high; ++x) {
    for (std::int64_t y = b.low; y <= b.high; ++y) {
      const std::int64_t result = ir::evaluate(op, ir::kI8, ir::kI8, std::array{x, y});
      ASSERT_TRUE((Interval{result, result}.within(claimed))) << x << " and " << y << " give " << result;
    }
  }
}

TEST(Ranges, HoldEveryResultOfEveryOperationOnBytes) {
  std::mt19937 random(1);
  for (const std::string op : {"add", "sub", "mul", "sdiv", "udiv", "srem", "urem", "and", "or", "xor", "shl", "lshr",
                               "ashr", "smin", "smax", "umin", "umax"}) {
    SCOPED_TRACE(op);
    const Analysed code("entry:\n%a = argument i8 #5\n%b = argument i8 #6\n%result = " + op + " i8 %a, %b\nreturn");
    for (int round = 0; round < 200; ++round) {
      const Interval a = random_byte_interval(random);
      ASSERT_NO_FATAL_FAILURE(check_every_result(code, a, random_byte_interval(random)));
    }
  }
}

/// Of `%result`, computed from the bytes %x, %y and %t.
Interval range_of_bytes(const std::string& type, const std::string& body) {
  std::string text = "entry:\n";
  for (const std::string name : {"x", "y", "t"}) {
    text += "%" + name + "8 = argument i8 #" + std::to_string(text.size()) + "\n";
    text += "%" + name + " = zext " + type + " %" + name + "8\n";
  }
  const Analysed code(text + body + "\nreturn");
  return code.analyses.ranges[code["%result"]];
}

TEST(Ranges, OfAMultilinearSumAreThoseOfItsCorners) {
  const Interval blend = range_of_bytes("i32", R"(
      %rest = sub i32 255, %t
      %left = mul i32 %x, %t
      %rounded = add i32 %left, 127
      %right = mul i32 %y, %rest
      %result = add i32 %rounded, %right)");
  EXPECT_EQ(blend.low, 127);
  EXPECT_EQ(blend.high, 255 * 255 + 127);

  const Interval interpolation = range_of_bytes("i32", R"(
      %start = mul i32 %x, 256
      %span = sub i32 %y, %x
      %part = mul i32 %span, %t
      %result = add i32 %start, %part)");
  EXPECT_EQ(interpolation.low, 0);
  EXPECT_EQ(interpolation.high, 255 * 256);
}

TEST(Ranges, OfASquareReachPastItsCorners) {
  const Interval range =
      range_of_bytes("i32", "%rest = sub i32 255, %t\n%p = mul i32 %t, %rest\n%result = add i32 %p, %x");
  EXPECT_GE(range.high, 127 * 128 + 255);
}

TEST(Ranges, OfAMultilinearSumThatWrapsAreTheWholeType) {
  const Interval range = range_of_bytes("i16", R"(
      %half = lshr i16 %t, 1
      %left = mul i16 %x, %half
      %right = mul i16 %y, %half
      %result = add i16 %left, %right)");
  EXPECT_EQ(range.low, INT16_MIN);
  EXPECT_EQ(range.high, INT16_MAX);
}

TEST(Prover, UsesTheLoopsTestOnlyInsideTheLoop) {
  const Analysed code(counted_loop("%last = sub i64 %n, 1\n%mirrored = sub i64 %last, %i\n%ahead = add i64 %i, 1"));
  const Prover prover(code.analyses);
  EXPECT_TRUE(prover.in_bounds(code["%i"], code["%n"], code.block("body")));
  EXPECT_TRUE(prover.in_bounds(code["%mirrored"], code["%n"], code.block("body")));
  EXPECT_FALSE(prover.in_bounds(code["%ahead"], code["%n"], code.block("body")));
  EXPECT_FALSE(prover.in_bounds(code["%i"], code["%n"], code.block("done")));
}

TEST(Prover, LearnsFromBranchesUntilTheyJoin) {
  const Analysed code(counted_loop(R"(
      %before = sub i64 %i, 1
      %positive = slt i64 0, %i
      branch %positive, then, join
    then:
      jump join
    join:)"));
  const Prover prover(code.analyses);
  EXPECT_TRUE(prover.in_bounds(code["%before"], code["%n"], code.block("then")));
  EXPECT_FALSE(prover.in_bounds(code["%before"], code["%n"], code.block("join")));
}

}  // namespace
}  // namespace lanewise::analysis
