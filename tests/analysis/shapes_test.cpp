// Which values are uniform, and so one scalar, and which are not.

#include "analysis/shapes.h"

#include <gtest/gtest.h>

#include "analysis/support.h"

namespace lanewise::analysis {
namespace {

/// The shapes in `counted_loop(body)`, in words.
class Lanes {
 public:
  explicit Lanes(const std::string& body, const std::string& phis = "")
      : code(counted_loop(body, phis)), shapes(code.analyses, kOuter) {}

  std::string operator[](const char* value) const { return describe(shapes[code[value]]); }
  std::string at(const char* value, const char* user) const {
    return describe(shapes.at(code[value], code.block(user)));
  }

  const Analysed code;
  const Shapes shapes;

 private:
  static std::string describe(Shape shape) {
    if (shape.kind != Shape::Kind::Strided) return shape.is_uniform() ? "uniform" : "varying";
    return shape.stride ? "stride " + std::to_string(*shape.stride) : "run-time stride";
  }
};

TEST(Shapes, CarryStridesThroughLinearArithmetic) {
  const Lanes lanes(R"(
    %tripled = mul i64 %i, 3
    %backwards = sub i64 %n, %tripled
    %column = mul i64 %i, %k
    %square = mul i64 %i, %i
    %same = mul i64 %k, %n)");
  EXPECT_EQ(lanes["%i"], "stride 1");
  EXPECT_EQ(lanes["%backwards"], "stride -3");
  EXPECT_EQ(lanes["%column"], "run-time stride");
  EXPECT_EQ(lanes["%square"], "varying");
  EXPECT_EQ(lanes["%same"], "uniform");
}

TEST(Shapes, MakeALoadUniformOnlyIfTheLoopLeavesItsArrayAlone) {
  const Lanes lanes(R"(
    %fixed = load i32 @x %base, %k
    %moving = load i32 @x %base, %i
    %overwritten = load i32 @y %base, %k
    store @y %base, %i, %moving)");
  EXPECT_EQ(lanes["%fixed"], "uniform");
  EXPECT_EQ(lanes["%moving"], "varying");
  EXPECT_EQ(lanes["%overwritten"], "varying");
}

TEST(Shapes, AssumeThatANarrowIndexDoesNotWrapOnlyInASubscript) {
  const Lanes lanes(R"(
    %byte = narrow i8 %i
    %index = zext i64 %byte
    %element = subscript i64 0, %index, 1, %n
    %number = sext i64 %byte)");
  EXPECT_EQ(lanes["%index"], "stride 1");
  EXPECT_EQ(lanes["%number"], "varying");
  EXPECT_TRUE(lanes.shapes.assumed_not_to_wrap() == ir::Values{lanes.code["%index"]});
}

std::string choice_on(const std::string& condition) {
  return "%c = " + condition +
         "\nbranch %c, then, join\nthen:\njump join\njoin:\n%chosen = phi i64 [body: 1], [then: 2]";
}

TEST(Shapes, MakeAChoiceBetweenUniformValuesVaryOnlyIfItsBranchDoes) {
  EXPECT_EQ(Lanes(choice_on("slt i64 %k, 5"))["%chosen"], "uniform");
  EXPECT_EQ(Lanes(choice_on("slt i64 %i, 5"))["%chosen"], "varying");
}

TEST(Shapes, SeeNoDivergenceInACheckOrAnExit) {
  const Lanes lanes(R"(
      %ok = ult i64 %i, %k
      branch %ok, checked, bad
    bad:
      fail #0
    checked:
      %c = slt i64 %k, 5
      branch %c, then, join
    then:
      %found = eq i64 %i, 7
      branch %found, done, join
    join:
      %chosen = phi i64 [checked: 1], [then: 2])");
  EXPECT_EQ(lanes["%chosen"], "uniform");
}

std::string inner_loop_up_to(const std::string& bound) {
  return R"(
      jump inner
    inner:
      %j = phi i64 [body: 0], [step: %j_next]
      %again = slt i64 %j, )" +
         bound + R"(
      branch %again, step, after
    step:
      %j_next = add i64 %j, 1
      jump inner
    after:
      %doubled = shl i64 %j, 1)";
}

TEST(Shapes, KeepAnInnerCounterUniformAfterALoopThatLanesLeaveTogether) {
  const Lanes lanes(inner_loop_up_to("%k"));
  EXPECT_FALSE(lanes.shapes.is_divergent(kInner));
  EXPECT_EQ(lanes["%doubled"], "uniform");
}

TEST(Shapes, MakeAnInnerCounterVaryAfterALoopThatLanesLeaveAtDifferentTimes) {
  const Lanes lanes(inner_loop_up_to("%i"));
  EXPECT_TRUE(lanes.shapes.is_divergent(kInner));
  EXPECT_TRUE(lanes.shapes.is_divergent_exit(lanes.code.block("inner"), kInner));
  EXPECT_EQ(lanes.at("%j", "step"), "uniform");
  EXPECT_EQ(lanes.at("%j", "after"), "varying");
  EXPECT_EQ(lanes["%doubled"], "varying");
}

TEST(Shapes, LetAPoisonInputSpoilNeitherUniformityNorAStride) {
  const Lanes lanes(R"(
      %c = slt i64 %i, 5
      branch %c, then, join
    then:
      jump join
    dead:
      jump join
    join:
      %same = phi i64 [body: %k], [then: %k], [dead: poison]
      %counter = phi i64 [body: %i], [then: %i], [dead: poison])");
  EXPECT_EQ(lanes["%same"], "uniform");
  EXPECT_EQ(lanes["%counter"], "stride 1");
}

}  // namespace
}  // namespace lanewise::analysis
