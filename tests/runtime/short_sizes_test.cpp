// A call that brings a short dimension and enough data runs code in which that dimension is a constant.

#include <numeric>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

using ConstMatrix = View<const std::int64_t, 2>;

constexpr const char* kWeigh = R"(kernel k(x: i64[n, c], w: i64[c], y: out i64[n]) {
  for i in 0..n {
    var total = 0
    for j in 0..c { total += w[j] * x[i, j] }
    y[i] = total
  }
})";

Integers counting(std::int64_t count) {
  Integers values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

class ShortSizes : public OnTarget {};
LW_ON_EVERY_TARGET(ShortSizes);

TEST_P(ShortSizes, GiveEachLengthItsOwnResult) {
  constexpr std::int64_t kRows = 600;
  const auto weigh = kernel(kWeigh).typed<void(ConstMatrix, In, Out)>();
  for (const std::int64_t columns : {3, 1, 17, 3, 0, 16, 32, 3}) {
    for (const std::int64_t gap : {0, 2}) {
      const Integers x = counting(kRows * (columns + gap));
      const Integers w = counting(columns);
      Integers y(kRows);
      weigh(ConstMatrix(x.data(), {kRows, columns}, {columns + gap, 1}), w, y);
      for (std::int64_t i = 0; i < kRows; ++i) {
        const auto row = x.begin() + i * (columns + gap);
        ASSERT_EQ(y[i], std::inner_product(w.begin(), w.end(), row, std::int64_t{0})) << columns << " columns";
      }
    }
  }
}

TEST_P(ShortSizes, GiveEachDelayItsOwnResult) {
  const auto accumulate = kernel(R"(kernel k(delay: i64, y: mut i64[n]) {
    for i in delay..n { y[i] += y[i - delay] }
  })")
                              .typed<void(std::int64_t, Out)>();
  for (const std::int64_t delay : {2, 1, 3, 16, 17, 2}) {
    Integers y = counting(2000);
    Integers expected = y;
    for (std::int64_t i = delay; i < std::ssize(y); ++i) expected[i] += expected[i - delay];
    accumulate(delay, y);
    ASSERT_EQ(y, expected) << delay;
  }
}

TEST_P(ShortSizes, GiveAWindowTheBitsOfItsSumAlone) {
  using Floats = std::span<const float>;
  const Module module = compile(R"(
    kernel slide(x: f32[m], taps: i64, y: out f32[n]) { for i in 0..n { y[i] = sum(x[i:i + taps]) } }
    kernel alone(x: f32[n]) -> f32 { return sum(x) })",
                                options);
  const auto slide = module.kernel("slide").typed<void(Floats, std::int64_t, std::span<float>)>();
  const auto alone = module.kernel("alone").typed<float(Floats)>();
  std::vector<float> x(8200);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = 1 / static_cast<float>(1 + i * i % 97);
  for (const std::int64_t taps : {17, 65, 255, 256, 17}) {
    std::vector<float> y(100);
    slide(x, taps, y);
    for (std::size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], alone(Floats(x).subspan(i, taps))) << taps << " taps";
  }
}

TEST_P(ShortSizes, StillCheckAParameterAgainstItsDimension) {
  const auto smooth = kernel(R"(kernel k(taps: i64, w: i64[taps], x: i64[m], y: out i64[n]) {
    for i in 0..n { for t in 0..taps { y[i] += w[t] * x[i + t] } }
  })")
                          .typed<void(std::int64_t, In, In, Out)>();
  const Integers x = counting(1002);
  Integers y(1000);
  smooth(3, counting(3), x, y);
  EXPECT_EQ(y[999], 1000 + 2 * 1001 + 3 * 1002);
  expect_error(LW_ERROR_ARGUMENT, "`w`", [&] { smooth(2, counting(3), x, y); });
  expect_error(LW_ERROR_ARGUMENT, "`w`", [&] { smooth(3, counting(2), x, y); });
  expect_error(LW_ERROR_RUN, "1002", [&] { smooth(4, counting(4), x, y); });
}

TEST_P(ShortSizes, ShareTheGeneralCodeOnceThereAreMany) {
  const auto count = kernel(R"(kernel k(a: i32, b: i32, x: i64[n]) -> i64 {
    var total = 0
    for i in 0..n { for p in 0..a { for q in 0..b { total += x[i] } } }
    return total
  })")
                         .typed<std::int64_t(std::int32_t, std::int32_t, In)>();
  const Integers x(512, 1);
  for (int a = -1; a <= 9; ++a) {
    for (int b = 1; b <= 8; ++b) ASSERT_EQ(count(a, b, x), 512 * std::max(a, 0) * b);
  }
}

}  // namespace
}  // namespace lanewise::testing
