#include "analysis/dependences.h"

#include <gtest/gtest.h>

#include "analysis/support.h"

namespace lanewise::analysis {
namespace {

using Kind = Dependence::Kind;

/// The dependence between the load %read and a later store.
std::optional<Dependence> on_read(const Analysed& code) {
  const auto all = find_dependences(code.analyses, kOuter, Shapes(code.analyses, kOuter));
  for (const Dependence& dependence : all.value()) {
    if (dependence.first == code["%read"]) return dependence;
  }
  return std::nullopt;
}

/// `y[%to] = y[%from]`, where `subscripts` defines the two.
std::string copy_within(const std::string& subscripts) {
  return counted_loop(subscripts + R"(
    %source = subscript i64 0, %from, 1, %n
    %target = subscript i64 0, %to, 1, %n
    %read = load i32 @y %base, %source
    store @y %base, %target, %read)");
}

struct Affine {
  int stride;
  int offset;

  int at(int iteration) const { return stride * iteration + offset; }
  std::string define(const std::string& name) const {
    return name + "_scaled = mul i64 %i, " + std::to_string(stride) + "\n" + name + " = add i64 " + name + "_scaled, " +
           std::to_string(offset) + "\n";
  }
};

void check_every_meeting(Affine from, Affine to) {
  constexpr int kIterations = 16;
  const std::string subscripts = from.define("%from") + to.define("%to");
  const std::optional<Dependence> dependence = on_read(Analysed(copy_within(subscripts)));
  bool meet = false;
  for (int reader = 0; reader < kIterations; ++reader) {
    for (int writer = 0; writer < kIterations; ++writer) {
      if (from.at(reader) != to.at(writer)) continue;
      meet = true;
      ASSERT_TRUE(dependence) << subscripts;
      ASSERT_TRUE(dependence->kind != Kind::Distance || dependence->distance == writer - reader) << subscripts;
    }
  }
  if (from.stride != to.stride || from.stride == 0) return;
  ASSERT_EQ(dependence && dependence->kind == Kind::Distance, meet) << "equal strides are exact:\n" << subscripts;
}

TEST(Dependences, MissNoMeetingOfAffineSubscripts) {
  for (int from = -3; from <= 4; ++from) {
    for (int to = -3; to <= 4; ++to) {
      for (int offset = -6; offset <= 6; ++offset)
        ASSERT_NO_FATAL_FAILURE(check_every_meeting({from, 1}, {to, offset}));
    }
  }
}

TEST(Dependences, AreRuledOutByParityAndByRanges) {
  EXPECT_FALSE(on_read(Analysed(copy_within(Affine{2, 0}.define("%from") + Affine{4, 1}.define("%to")))));
  EXPECT_FALSE(on_read(Analysed(copy_within("%from = and i64 %i, 7\n%to = add i64 %i, 8"))));
}

TEST(Dependences, LeaveARunTimeOffsetToATest) {
  const Analysed code(copy_within("%from = add i64 %i, %k\n%to = add i64 %i, 0"));
  const Dependence dependence = on_read(code).value();
  EXPECT_EQ(dependence.kind, Kind::Testable);
  EXPECT_EQ(dependence.positions, (std::array{code["%source"], code["%target"]}));
}

TEST(Dependences, AreUnknownThroughAnIndexArray) {
  const Analysed code(copy_within("%from = load i64 @index %base, %i\n%to = add i64 %i, 0"));
  EXPECT_EQ(on_read(code).value().kind, Kind::Unknown);
}

/// `y[i, i] = y[i + rows, i + columns]`.
std::string along_diagonal(int rows, int columns) {
  return counted_loop(Affine{1, rows}.define("%row") + Affine{1, columns}.define("%column") + R"(
    %source_row = subscript i64 0, %row, %n, %n
    %source = subscript i64 %source_row, %column, 1, %n
    %target_row = subscript i64 0, %i, %n, %n
    %target = subscript i64 %target_row, %i, 1, %n
    %read = load i32 @y %base, %source
    store @y %base, %target, %read)");
}

TEST(Dependences, NeedEveryDimensionToAgree) {
  EXPECT_EQ(on_read(Analysed(along_diagonal(2, 2))).value().distance, 2);
  EXPECT_FALSE(on_read(Analysed(along_diagonal(2, 3))));
}

TEST(Dependences, JoinArraysOnlyIfTheyShareStorage) {
  const std::string copy = counted_loop(R"(
    %index = subscript i64 0, %i, 1, %n
    %read = load i32 @x %base, %index
    store @y %base, %index, %read)");
  EXPECT_FALSE(on_read(Analysed(copy)));
  EXPECT_TRUE(on_read(Analysed("array @x i32\narray @y i32 in @x\n" + copy)).value().within_iteration());
  const Analysed overlapping("array @x i32 overlaps\narray @y i32 in @x overlaps\n" + copy);
  EXPECT_EQ(on_read(overlapping).value().kind, Kind::Unknown);
}

TEST(Dependences, KnowTheRowsOfAFlattenedMatrix) {
  const Analysed code(counted_loop(R"(
      jump inner
    inner:
      %row = phi i64 [body: 0], [step: %row_next]
      %again = slt i64 %row, 100
      branch %again, step, after
    step:
      %start = mul i64 %row, %k
      %flat = add i64 %start, %i
      %index = subscript i64 0, %flat, 1, %n
      %read = load i32 @y %base, %index
      store @y %base, %index, %read
      %row_next = add i64 %row, 1
      jump inner
    after:)"));
  const Dependence dependence = on_read(code).value();
  EXPECT_EQ(dependence.kind, Kind::Rows);
  EXPECT_EQ(dependence.positions[0], code["%k"]);
}

}  // namespace
}  // namespace lanewise::analysis
