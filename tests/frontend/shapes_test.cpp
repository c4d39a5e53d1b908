// Broadcasting, axes and products in kernels, with values worked out by hand.

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

using Matrix = View<std::int64_t, 2>;

class Shapes : public OnTarget {
 protected:
  /// What becomes of the rows 1 2 3, 4 5 6, 7 8 9. `v` is 10 20 30, `one` is 5, and `k` is 1.
  Integers after(const std::string& body) const {
    Integers m{1, 2, 3, 4, 5, 6, 7, 8, 9};
    kernel("kernel k(m: mut i64[h, w], v: i64[n], one: i64[p], k: i64) {\n" + body + "\n}")
        .typed<void(Matrix, In, In, std::int64_t)>()(Matrix(m.data(), {3, 3}), Integers{10, 20, 30}, Integers{5}, 1);
    return m;
  }

  Integers first_row_after(const std::string& value) const {
    const Integers m = after("m[0] = " + value);
    return {m.begin(), m.begin() + 3};
  }
};

TEST_P(Shapes, Broadcast) {
  EXPECT_THAT(after("m += v"), ElementsAre(11, 22, 33, 14, 25, 36, 17, 28, 39));
  EXPECT_THAT(after("m = v[:, None] - m[..., -1]"), ElementsAre(7, 4, 1, 17, 14, 11, 27, 24, 21));
}

TEST_P(Shapes, ASizeOfOneStretchesWheneverItIsFound) {
  for (const char* five : {"one", "one[:k]", "m[1, k:k + m[0, 0]]", "cumsum(one)", "one[m[0, :m[0, 0]] - 1]"}) {
    EXPECT_THAT(first_row_after(std::string("v + ") + five), ElementsAre(15, 25, 35)) << five;
    EXPECT_THAT(first_row_after(five), ElementsAre(5, 5, 5)) << five;
  }
  EXPECT_THAT(after("for i in 1..4 step 2 { m[i - 1] = sum(v[:i] * v) }"),
              ElementsAre(600, 600, 600, 4, 5, 6, 1400, 1400, 1400));
}

TEST_P(Shapes, OneKernelServesCallsThatStretchAndCallsThatDoNot) {
  const auto total =
      kernel("kernel k(a: i64[n], b: i64[m]) -> i64 { return sum(a * b) }").typed<std::int64_t(In, In)>();
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(total(Integers{2}, Integers{1, 2, 3}), 12);
    EXPECT_EQ(total(Integers{2, 3, 4}, Integers{1, 2, 3}), 20);
    EXPECT_EQ(total(Integers{2, 3, 4}, Integers{2}), 18);
    EXPECT_EQ(total(Integers{2}, Integers{}), 0);
    expect_error(LW_ERROR_RUN, "shapes (2,) and (3,) do not broadcast", [&] {
      total(Integers{2, 3}, Integers{1, 2, 3});
    });
  }
}

TEST_P(Shapes, APlaceNeverStretches) {
  expect_error(LW_ERROR_RUN, "shapes (3, 1) and (3,) of a place and its value", [&] { after("m[:, :k] = v"); });
}

TEST_P(Shapes, AllIsReadBeforeAnythingIsWritten) {
  EXPECT_THAT(after("m = m.T"), ElementsAre(1, 4, 7, 2, 5, 8, 3, 6, 9));
  EXPECT_THAT(after("m -= m[0]"), ElementsAre(0, 0, 0, 3, 3, 3, 6, 6, 6));
  EXPECT_THAT(after("m[0] += m[0, :m[0, 0]]"), ElementsAre(2, 3, 4, 4, 5, 6, 7, 8, 9));
  EXPECT_THAT(after("m.T[1:, :-1] = m.T[:-1, 1:]"), ElementsAre(1, 4, 5, 4, 7, 8, 7, 8, 9));
  EXPECT_THAT(after("m[:, 0] = sum(m, axis=0)"), ElementsAre(12, 2, 3, 15, 5, 6, 18, 8, 9));
  EXPECT_THAT(after("m @= m"), ElementsAre(30, 36, 42, 66, 81, 96, 102, 126, 150));
  EXPECT_THAT(after("m = cumsum(m, axis=0)"), ElementsAre(1, 2, 3, 5, 7, 9, 12, 15, 18));
  EXPECT_THAT(after("let s = sum(m, axis=1); m = 0; m[0] = s"), ElementsAre(6, 15, 24, 0, 0, 0, 0, 0, 0));
}

TEST_P(Shapes, ElementsThatAreLeftOutStillFail) {
  for (const char* value : {"(v / (v - 30))[0]", "(v / (v - 30))[:1]", "sum(v[:0] + one / (one - 5))"}) {
    expect_error(LW_ERROR_RUN, "division by zero", [&] { first_row_after(value); });
  }
  expect_error(LW_ERROR_RUN, "empty", [&] { first_row_after("sum(max(m[:0, :0], axis=0))"); });
}

TEST_P(Shapes, OnlyANegativeLiteralCountsFromTheEnd) {
  EXPECT_THAT(first_row_after("v[-1] + v[-3:]"), ElementsAre(40, 50, 60));
  EXPECT_THAT(first_row_after("v[-1:-1:-1]"), ElementsAre(30, 20, 10));
  EXPECT_EQ(kernel("const R = 1; const K = 2 * R\nkernel k(x: i64[n]) -> i64 { return x[-K] + sum(x[:-K]) }")
                .typed<std::int64_t(In)>()(Integers{1, 20, 300, 4000}),
            321);
  expect_error(LW_ERROR_RUN, "index -1 is out of range", [&] { first_row_after("v[k - 2]"); });
  expect_error(LW_ERROR_RUN, "index -1 is out of range", [&] { first_row_after("v[-k]"); });
  expect_error(LW_ERROR_RUN, "index -4 is out of range", [&] { first_row_after("v[-4]"); });
}

TEST_P(Shapes, Reductions) {
  EXPECT_THAT(first_row_after("prod(m, axis=-1)"), ElementsAre(6, 120, 504));
  EXPECT_THAT(first_row_after("i64(mean(m, 0))"), ElementsAre(4, 5, 6));
  EXPECT_THAT(first_row_after("i64(var(m, axis=0, ddof=1))"), ElementsAre(9, 9, 9));
  EXPECT_THAT(first_row_after("argmax(m % 4, axis=1) + 10 * argmin(-m)"), ElementsAre(82, 82, 80));
  EXPECT_THAT(first_row_after("max(m[None], axis=(0, 1), keepdims=true)[0, 0]"), ElementsAre(7, 8, 9));
  EXPECT_THAT(first_row_after("cumsum(m.T)[2:5] + v @ m"), ElementsAre(312, 374, 439));
}

TEST_P(Shapes, Methods) {
  EXPECT_THAT(first_row_after("m.max(0) + m.T.sum(axis=0) - (v + 1).min()"), ElementsAre(2, 12, 22));
  EXPECT_THAT(first_row_after("m.clip(2, None)[0].cumsum()"), ElementsAre(2, 4, 7));
  EXPECT_THAT(after("let sum = v.sum(); m = sum - m.sum()"), ::testing::Each(15));
  expect_error(LW_ERROR_PROGRAM, "a conversion looks like a call", [&] { first_row_after("v.astype(i64)"); });
}

TEST_P(Shapes, AVarIsACopy) {
  EXPECT_THAT(after("var t = m[0]; t[1] = 0; t += 1; m[2] = t"), ElementsAre(1, 2, 3, 4, 5, 6, 2, 1, 4));
  EXPECT_THAT(after("var t: i64[h, w] = v; t[1] = m[1]; m = t"), ElementsAre(10, 20, 30, 4, 5, 6, 10, 20, 30));
}

TEST_P(Shapes, AReductionThatABroadcastReusesIsComputedOnce) {
  static int calls = 0;
  calls = 0;
  options.add_function(
      "count", +[](std::int64_t value) { return value + 0 * ++calls; });
  Integers m(std::size_t{40} * 30, 1);
  kernel("extern fn count(a: i64) -> i64\nkernel k(m: mut i64[h, w]) { m -= sum(count(m), axis=0) }")
      .typed<void(Matrix)>()(Matrix(m.data(), {40, 30}));
  EXPECT_EQ(calls, 40 * 30);
  EXPECT_EQ(m.back(), -39);
}

TEST_P(Shapes, ASumAlongAnAxisIsAPlainLoopOnlyIfItIsShort) {
  std::vector<float> m(std::size_t{513} * 512);
  for (std::size_t k = 0; k < m.size(); ++k) m[k] = 1 / static_cast<float>(k % 97 + 1);
  const auto differences = kernel(R"(kernel k(m: f32[h, w]) -> i64 {
    let rows = sum(m, axis=1)
    var count = 0
    for i in 0..h { count += i64(rows[i] != (w <= 512 ? cumsum(m[i])[-1] : sum(m[i]))) }
    return count
  })")
                               .typed<std::int64_t(View<const float, 2>)>();
  const View<const float, 2> view(m.data(), {513, 512});
  EXPECT_EQ(differences(view), 0);
  EXPECT_EQ(differences(view.transposed()), 0);
}

TEST_P(Shapes, ALargeMeanCostsAVarianceNoDigits) {
  const std::vector<double> x{1e9 + 4, 1e9 + 7, 1e9 + 13, 1e9 + 16};
  EXPECT_EQ(kernel("kernel k(x: f64[n]) -> f64 { return var(x) }").typed<double(std::span<const double>)>()(x), 22.5);
}

TEST_P(Shapes, NamesOfOnesOwnStillHideTheNewOnes) {
  EXPECT_THAT(after("let None = 1; let bit = 2; let f16 = 3; let mean = 4; m[None, bit] = f16 * mean"),
              ElementsAre(1, 2, 3, 4, 5, 12, 7, 8, 9));
}

LW_ON_EVERY_TARGET(Shapes);

}  // namespace
}  // namespace lanewise::testing
