// Which loops are shared, and that sharing them changes nothing.

#include <bit>
#include <cmath>
#include <random>

#include "threads/support.h"

namespace lanewise::testing {
namespace {

class Sharing : public Threaded {
 protected:
  /// Compares `body` with the interpreter, and gives the number of loops that threads ran in the largest call.
  int shared_loops(const std::string& body) {
    const std::string source = "kernel k(x: i64[n], y: mut i64[n]) -> i64 {\nvar r = 7\n" + body + "\nreturn r\n}";
    const auto actual = kernel(source).typed<std::int64_t(In, Out)>();
    const auto expected = interpreted(source).typed<std::int64_t(In, Out)>();
    std::mt19937 random(1);
    for (const std::size_t length : {0, 1, 2, 7, 333}) {
      Integers x(length);
      for (std::int64_t& each : x) each = static_cast<std::int64_t>(random() % 200) - 100;
      Integers y(length, 3);
      Integers expected_y = y;
      executor.loops = 0;
      EXPECT_EQ(actual(x, y), expected(x, expected_y)) << body << "\nat length " << length;
      EXPECT_EQ(y, expected_y) << body;
    }
    return executor.loops;
  }
};

TEST_P(Sharing, IndependentLoops) {
  for (const char* body : {
           "y = 2 * x + y",
           "for i in 0..n { if x[i] > 0 { y[i] = i } }",
           "for i in n - 1..-1 step -1 { y[i] = x[n - 1 - i] }",
           "for i in 1..n step 3 { y[i] = x[i - 1] }",
           "for i in 0..n { for j in 0..i { y[i] += x[j] } }",
           "for i in 0..n { y[i] = r; r += n }",
           "var k = 0; while k < n { y[k] = k; k += 1 }; r = k",
           "for i in 0..n { var t: i64[i + 1]; t[i / 2] = x[i]; y[i] = t[i / 3] + t[i / 2] }",
           "for i in 0..n { var t: i64[40]; t[i % 40] = x[i]; y[i] = t[i % 5] }",
       }) {
    EXPECT_EQ(shared_loops(body), 1) << body;
  }
}

TEST_P(Sharing, ChunksClearAndReadTheKernelsStack) {
  EXPECT_EQ(shared_loops("var t: i64[64]; t[n & 63] = 5; for i in 0..n { y[i] = t[i & 63] }"), 2);
}

TEST_P(Sharing, Reductions) {
  for (const char* body : {
           "r = sum(x)",
           "if n > 0 { r = max(x) }",
           "for i in 0..n { r -= x[i] }",
           "for i in 0..n { r *= x[i] | 1 }",
           "for i in 0..n { if x[i] > 0 { r ^= x[i]; y[i] = 1 } }",
           "for i in 0..n { for j in 0..i { r += x[i] * x[j] } }",
           "var s: i8 = 3; var low: u8 = 200; for i in 0..n { s += i8(x[i]); low = min(low, u8(x[i])) }\n"
           "r = 1000 * i64(s) + i64(low)",
           "var all_small = true; for i in 0..n { all_small &= x[i] < 99 }; r = i64(all_small)",
       }) {
    EXPECT_EQ(shared_loops(body), 1) << body;
  }
}

TEST_P(Sharing, AnInnerLoopIsSharedWhereTheOuterOneCannotBe) {
  EXPECT_EQ(shared_loops("for t in 0..n / 100 { for i in 0..n { y[i] = y[i] * 3 + t + r }; r += y[t] }"), 3);
}

TEST_P(Sharing, LoopsThatNeedTheirOrderStayWhole) {
  for (const char* body : {
           "for i in 1..n { y[i] = y[i - 1] + x[i] }",
           "for i in 1..n { y[i - 1] = y[i] + x[i] }",
           "for i in 0..n { y[mod_floor(x[i], n)] += 1 }",
           "for i in 0..n { y[0] = x[i] }",
           "y = cumsum(x)",
           "for i in 0..n { r = r * 3 + x[i] }",
           "for i in 0..n { r = x[i] - r }",
           "for i in 0..n { r += r }",
           "for i in 0..n { if x[i] > 0 { r = 0 } else { r += 1 } }",
           "for i in 0..n { if r < 50 { r += x[i] } }",
           "var last = 0; for i in 0..n { y[i] = last; last = r; r += x[i] }",
           "for i in 0..n { if x[i] > 95 { break }; y[i] = 1 }",
           "var s: f32 = 0; for i in 0..n { s += 1 / f32(x[i] | 1) }; r = i64(to_bits(s))",
       }) {
    EXPECT_EQ(shared_loops(body), 0) << body;
  }
}

TEST_P(Sharing, OverlappingArraysKeepTheirOrder) {
  const auto copy =
      kernel("kernel k(x: i64[n], y: out i64[n]) { for i in 0..n { y[i] = x[i] + 1 } }").typed<void(In, Out)>();
  Integers data(101);
  copy(In(data).first(100), Out(data).last(100));
  EXPECT_EQ(data.back(), 100);
  EXPECT_EQ(executor.loops, 0);
}

std::vector<float> noise(std::size_t length) {
  std::mt19937 random(2);
  std::vector<float> values(length);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return values;
}

using Floats = std::span<const float>;

TEST_P(Sharing, AFloatSumHasTheInterpretersBitsAtEveryCount) {
  const char* source = "kernel k(x: f32[n]) -> f32 { return sum(x * x - 0.3) }";
  const std::vector<float> x = noise(100'003);
  const float expected = interpreted(source).typed<float(Floats)>()(x);
  for (const int threads : {1, 2, 5}) {
    options.threads(threads);
    EXPECT_EQ(kernel(source).typed<float(Floats)>()(x), expected) << threads << " threads";
  }
  EXPECT_EQ(executor.loops, 2);  // One thread needs no executor.
}

TEST_P(Sharing, OrderedSumsMayHaveMoreChunksThanARoundTakes) {
  const char* source = R"(kernel k(x: f32[n]) -> f32 {
    var total: f32 = 0.5
    for i in 0..n {
      var term = x[i]
      for j in 0..i % 3 { term *= x[j] }
      total += term
    }
    return total
  })";
  const std::vector<float> x = noise(9000);
  EXPECT_EQ(kernel(source).typed<float(Floats)>()(x), interpreted(source).typed<float(Floats)>()(x));
  EXPECT_EQ(executor.loops, 3);
}

TEST_P(Sharing, TheMinimumOfAnArrayKeepsTheFirstZeroAndAnyNan) {
  const auto least = kernel("kernel k(x: f32[n]) -> f32 { return min(x) }").typed<float(Floats)>();
  EXPECT_EQ(std::bit_cast<std::uint32_t>(least(std::vector<float>{1, 0, 3, -0.0F, 2})), 0U);
  EXPECT_TRUE(std::isnan(least(std::vector<float>{1, 2, NAN, -4, 3})));
  EXPECT_EQ(executor.loops, 2);
}

TEST_P(Sharing, AMinimumInALoopKeepsTheFirstZeroAndSkipsLaterNans) {
  const char* source = "kernel k(x: f32[n]) -> f32 { var m = x[0]; for i in 0..n { m = min(m, x[i]) }; return m }";
  const auto least = kernel(source).typed<float(Floats)>();
  EXPECT_EQ(std::bit_cast<std::uint32_t>(least(std::vector<float>{1, 0, NAN, -0.0F, 2})), 0U);
  EXPECT_EQ(least(std::vector<float>{1, NAN, NAN, -4, NAN}), -4);
  EXPECT_TRUE(std::isnan(least(std::vector<float>{NAN, 1, 2, 3, 4})));
  EXPECT_EQ(executor.loops, 3);
}

TEST_P(Sharing, FastSumsDoNotDependOnHowManyThreadsShareThem) {
  const char* source = "fast kernel k(x: f32[n]) -> f32 { var s: f32 = 0; for i in 0..n { s += x[i] }; return s }";
  const std::vector<float> x = noise(1 << 20);
  options.set("force-split", "false").threads(2);
  const float on_two = kernel(source).typed<float(Floats)>()(x);
  options.threads(7);
  EXPECT_EQ(kernel(source).typed<float(Floats)>()(x), on_two);
  EXPECT_EQ(executor.loops, 2);
}

TEST_P(Sharing, OnlyLargeCallsLeaveTheCallingThread) {
  options.set("force-split", "false");
  const auto fill =
      kernel("kernel k(passes: i64, y: mut i64[n]) { for i in 0..n { for j in 0..passes { y[i] ^= y[i] * j + 1 } } }")
          .typed<void(std::int64_t, Out)>();
  Integers y(1000);
  fill(10, y);
  EXPECT_EQ(executor.loops, 0);
  fill(2000, y);
  EXPECT_EQ(executor.loops, 1);
  EXPECT_EQ(executor.most_tasks, 3U);
}

TEST_P(Sharing, TheLanesOfAnInnerLoopDoNotCoarsenTheChunks) {
  options.set("force-split", "false");
  const std::vector<double> x(1 << 20, 0.5);
  const Kernel total = kernel("kernel k(x: f64[n]) -> f64 { return sum(x) }");
  EXPECT_EQ(total.typed<double(std::span<const double>)>()(x), 1 << 19);
  EXPECT_EQ(executor.loops, 1);
}

LW_ON_MACHINE_TARGETS(Sharing);

}  // namespace
}  // namespace lanewise::testing
