#include "analysis/aliasing.h"

#include <gtest/gtest.h>

#include "analysis/support.h"

namespace lanewise::analysis {
namespace {

/// The element of a 2 x 3 x 4 array at a row-major position, by a chain whose links end after the axes in `cuts`.
std::string load_of(const std::string& name, int position, unsigned cuts) {
  constexpr std::array kExtents{2, 3, 4};
  constexpr std::array kStrides{12, 4, 1};
  std::string text;
  std::string chain = "0";
  int extent = 1;
  int flattened = 0;
  for (int axis = 0; axis < 3; ++axis) {
    extent *= kExtents[axis];
    if (axis < 2 && (cuts >> axis & 1U) == 0) {
      ++flattened;
      continue;
    }
    const std::string link = name + std::to_string(axis);
    text += link + " = subscript i64 " + chain + ", " + std::to_string(position / kStrides[axis] % extent) + ", " +
            std::to_string(kStrides[axis]) + ", " + std::to_string(extent) + " #" + std::to_string(flattened) + "\n";
    chain = link;
    extent = 1;
    flattened = 0;
  }
  return text + name + " = load i32 @y %base, " + chain + "\n";
}

TEST(Aliasing, IsExactOnConstantsHoweverTheChainsAreCut) {
  for (unsigned cuts = 0; cuts < 16; ++cuts) {
    for (int a = 0; a < 24; a += 5) {
      for (int b = 0; b < 24; ++b) {
        const Analysed code(counted_loop(load_of("%a", a, cuts % 4) + load_of("%b", b, cuts / 4)));
        const Element first(code.function[code["%a"]]);
        const Element second(code.function[code["%b"]]);
        EXPECT_EQ(may_alias(code.function, first, second), a == b) << a << " " << b << " " << cuts;
        EXPECT_EQ(offset_between(code.function, first, second), b - a);
      }
    }
  }
}

TEST(Aliasing, FollowsHowArraysShareMemory) {
  const Analysed code("array @y i32\narray @same i32 in @y\narray @p i32 overlaps\narray @q i32 in @p overlaps\n" +
                      counted_loop(R"(
    %here = subscript i64 0, %i, 1, %n
    %ahead = add i64 %i, 1
    %there = subscript i64 0, %ahead, 1, %n
    %y = load i32 @y %base, %here
    %same_here = load i32 @same %k, %here
    %same_there = load i32 @same %k, %there
    %p = load i32 @p %base, %here
    %p_there = load i32 @p %base, %there
    %q_there = load i32 @q %k, %there)"));
  const auto may_meet = [&](const char* a, const char* b) {
    return may_alias(code.function, Element(code.function[code[a]]), Element(code.function[code[b]]));
  };
  EXPECT_TRUE(may_meet("%y", "%same_here"));
  EXPECT_FALSE(may_meet("%y", "%same_there"));
  EXPECT_FALSE(may_meet("%y", "%p"));
  EXPECT_FALSE(may_meet("%p", "%p_there"));
  EXPECT_TRUE(may_meet("%p", "%q_there"));
}

}  // namespace
}  // namespace lanewise::analysis
