// Array statements: what they mean however they are fused, and when they need a temporary.

#include <cmath>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

using ::testing::Not;

constexpr const char* kHelpers = R"(
fn bump(v: mut i64[n]) -> i64 { v += 10; return 1 }
fn positive(a: i64) -> i64 { assert(a > 0); return a }
fn second(v: i64[n + 2]) -> i64 { var t: i64[n + 2]; t = v; for i in 0..9 { if i == 1 { return t[i] } }; return -1 }
)";

class Arrays : public OnTarget {
 protected:
  Kernel with_body(const std::string& body) const {
    return kernel("kernel k(y: mut i64[n]) {\n" + body + "\n}" + kHelpers);
  }

  /// What becomes of 1 2 3 4.
  Integers after(const std::string& body) const {
    Integers y{1, 2, 3, 4};
    with_body(body).typed<void(Out)>()(y);
    return y;
  }

  /// What becomes of the rows 1 2 3, 4 5 6, 7 8 9.
  Integers matrix_after(const std::string& body) const {
    Integers m{1, 2, 3, 4, 5, 6, 7, 8, 9};
    using Matrix = View<std::int64_t, 2>;
    kernel("kernel k(m: mut i64[n, n]) {\n" + body + "\n}").typed<void(Matrix)>()(Matrix(m.data(), {3, 3}));
    return m;
  }
};

TEST_P(Arrays, AllIsReadBeforeAnythingIsWritten) {
  EXPECT_THAT(after("y[1:] = y[:n - 1]"), ElementsAre(1, 1, 2, 3));
  EXPECT_THAT(after("y[:n - 1] += y[1:]"), ElementsAre(3, 5, 7, 4));
  EXPECT_THAT(after("y[1:n - 1] = y[2:] - y[:n - 2]"), ElementsAre(1, 2, 2, 4));
  EXPECT_THAT(after("y = y[::-1]"), ElementsAre(4, 3, 2, 1));
  EXPECT_THAT(after("y[n - 2::-1] = y[:0:-1]"), ElementsAre(2, 3, 4, 4));
  EXPECT_THAT(after("y[::2] = y[:2] * 10"), ElementsAre(10, 2, 20, 4));
  EXPECT_THAT(after("y = y[y % 4]"), ElementsAre(2, 3, 4, 1));
  EXPECT_THAT(after("y[1:] = cumsum(y[:n - 1])"), ElementsAre(1, 1, 3, 6));
  EXPECT_THAT(after("y -= y[0] + sum(y)"), ElementsAre(-10, -9, -8, -7));
}

TEST_P(Arrays, RowsColumnsAndBlocksMayOverlapToo) {
  EXPECT_THAT(matrix_after("m[:, 2] = m[0]"), ElementsAre(1, 2, 1, 4, 5, 2, 7, 8, 3));
  EXPECT_THAT(matrix_after("m[2] = m[:, 0]"), ElementsAre(1, 2, 3, 4, 5, 6, 1, 4, 7));
  EXPECT_THAT(matrix_after("m[1:, :n - 1] = m[:n - 1, 1:]"), ElementsAre(1, 2, 3, 2, 3, 6, 5, 6, 9));
  EXPECT_THAT(matrix_after("for i in 0..n { m[i, 1:] = m[1, :n - 1] }"), ElementsAre(1, 4, 5, 4, 4, 5, 7, 4, 4));
  EXPECT_THAT(matrix_after("m = m * 2 - max(m)"), ElementsAre(-7, -5, -3, -1, 1, 3, 5, 7, 9));
}

TEST_P(Arrays, ANamedExpressionIsASnapshot) {
  EXPECT_THAT(after("let t = y + 1; y[0] = 50; y += t"), ElementsAre(52, 5, 7, 9));
  EXPECT_THAT(after("let t = y + 1; let v = y[1:]; v = 0; y += t"), ElementsAre(3, 3, 4, 5));
  EXPECT_THAT(after("let t = y + 1; let u = t * 2; y = 0; y += u"), ElementsAre(4, 6, 8, 10));
  EXPECT_THAT(after("let t = y + 1; y += t; y += t"), ElementsAre(5, 8, 11, 14));
  EXPECT_THAT(after("let t = y + 1; for i in 0..2 { y += t }"), ElementsAre(5, 8, 11, 14));
  EXPECT_THAT(after("let t = y + 1; let one = bump(y); y += t"), ElementsAre(13, 15, 17, 19));
  EXPECT_THAT(after("let t = y[::-1] + 0; y = t"), ElementsAre(4, 3, 2, 1));
  EXPECT_THAT(after("let v = y[:]; let t = v * 2; y = 1; y = v + t"), ElementsAre(3, 5, 7, 9));
}

TEST_P(Arrays, AnOperandIsComputedBeforeALaterCallWrites) {
  EXPECT_THAT(after("y = y * 2 + bump(y)"), ElementsAre(3, 5, 7, 9));
  EXPECT_THAT(after("y[0] += bump(y)"), ElementsAre(2, 12, 13, 14));
}

TEST_P(Arrays, ElementsFailEvenIfTheyAreNotUsed) {
  for (const char* body : {"let t = 1 / (y - 4)", "y[0] = len(1 / (y - 4))", "y[0] = i64(any(1 / (y - 4) < 9))",
                           "let t = y[y]", "let t = positive(4 - y)"}) {
    EXPECT_EQ(error_of([&] { after(body); }).kind(), LW_ERROR_RUN) << body;
  }
  EXPECT_THAT(after("y[:0] /= 0"), ElementsAre(1, 2, 3, 4));
}

TEST_P(Arrays, SlicesAreChecked) {
  for (const char* slice : {"0 - 1:2", "-5:", "-1:2", "3:2", "0:5", "4::-1", ":0 - 2:-1", "1:2:-1", "i64.max::-1"}) {
    expect_error(LW_ERROR_RUN, "out of range", [&] { after("y[" + std::string(slice) + "] = 0"); });
  }
  EXPECT_THAT(after("y[4:] = 0; y[1::i64.max] = 0; y[::i64.min] = 0"), ElementsAre(1, 0, 3, 0));
}

TEST_P(Arrays, ScratchIsReleasedOnEveryPath) {
  options.set("scratch-limit", "200");
  EXPECT_THAT(after(R"(for i in 0..100 {
      var t: i64[n]
      y[0] += second(y + t)
      t[1] = 1000
      if i % 2 == 0 { continue }
      while true { var u: i64[n]; break }
    })"),
              ElementsAre(201, 2, 3, 4));
}

TEST_P(Arrays, AnEmptyArrayTakesNoTimeHoweverLongItsOtherAxesAre) {
  EXPECT_THAT(after("var t: f32[1 << 40, n - 4]; t[1:] += 1; y[0] = i64(sum(t[1:]))"), ElementsAre(0, 2, 3, 4));
  expect_error(LW_ERROR_MEMORY, "`t`", [&] { after("var t: u8[n << 30, n << 30]; y[0] = i64(t[0, 0])"); });
}

TEST_P(Arrays, AShortSumAddsInTheOrderOfALongOne) {
  const std::vector<float> x{1e8F, 1, -1e8F, 3, 0.25F, -0.0F, 7};
  using Floats = std::span<const float>;
  const Kernel general = kernel("kernel k(x: f32[n]) -> f32 { return sum(x) }");
  for (std::int64_t length = 1; length <= std::ssize(x); ++length) {
    const Floats part = Floats(x).first(length);
    EXPECT_EQ(general.specialize({{"n", length}}).typed<float(Floats)>()(part), general.typed<float(Floats)>()(part));
  }
  const auto of_one = general.specialize({{"n", std::int64_t{1}}}).typed<float(Floats)>();
  EXPECT_FALSE(std::signbit(of_one(std::vector<float>{-0.0F})));
}

LW_ON_EVERY_TARGET(Arrays);

std::string ssa_of(const std::string& body, const std::string& kind = "kernel") {
  return check(kind + " k(a: f32, x: f32[n], y: mut f32[n], m: mut f32[n, n]) {\n" + body + "\n}")
      .kernel("k")
      .emit("ssa")
      .text;
}

TEST(Fusion, NoTemporaryWhereAnOrderIsSafe) {
  for (const char* body :
       {"y = y * 2 + x", "y[1:] = y[:n - 1]", "y[:n - 1] = y[1:]", "y = cumsum(y)",
        "for i in 0..n { m[i] -= m[0] * a }", "let t = exp(x); y = t * t", "let t = x - a; y = t / sum(t * t)"}) {
    EXPECT_THAT(ssa_of(body), Not(HasSubstr("call"))) << body;
  }
}

TEST(Fusion, CostlyElementsAreStoredRatherThanComputedTwice) {
  EXPECT_THAT(ssa_of("let t = exp(x); y = t / sum(t)"), HasSubstr("store @t"));
}

TEST(Fusion, AFusedNameStillGetsItsRemark) {
  const Remarks remarks =
      check("kernel k(y: mut f32[n]) {\n let t = y * y\n y = t + 1\n}", Options().target("avx2")).kernel("k").explain();
  ASSERT_EQ(remarks.size(), 2U);
  EXPECT_EQ(remarks[0].line, 2U);
  EXPECT_THAT(remarks[0].reason, HasSubstr("line 3"));
  EXPECT_EQ(remarks[0].lanes, remarks[1].lanes);
}

TEST(Fusion, ArrayStatementsCheckNoElement) { EXPECT_THAT(ssa_of("y = x * a + y"), Not(HasSubstr("ult"))); }

TEST(MathCalls, KeepTheirAccuracyInFastKernels) {
  EXPECT_THAT(ssa_of("y = x * a", "fast kernel"), HasSubstr("fast"));
  EXPECT_THAT(ssa_of("y = exp(x)", "fast kernel"), Not(HasSubstr("fast")));
}

TEST(MathCalls, OnInvariantsRunOnceBeforeTheLoop) {
  const char* source = R"(
    fn scaled(v: f32, by: f32) -> f32 { let half = by / 2; return v * exp(half) }
    kernel k(a: f32, y: mut f32[n]) { for i in 0..n { let b = a + 1; y[i] = scaled(y[i], cos(b)) } })";
  const std::string ssa = check(source).kernel("k").emit("ssa").text;
  const std::string loop = ssa.substr(ssa.find("loop"));
  EXPECT_THAT(loop, HasSubstr("fmul"));
  EXPECT_THAT(loop, Not(HasSubstr("flt")));
  EXPECT_THAT(loop, Not(HasSubstr("fle")));
}

}  // namespace
}  // namespace lanewise::testing
