// Flat chains of any length are accepted, give the right values, and need little stack.

#include "runtime/long_programs.h"

namespace lanewise::testing {
namespace {

using Integer = std::int64_t;

/// `before`, then `piece` once for each number below the count, then `after`. They compute `y` from `x`.
struct Chain {
  const char* before;
  const char* piece;
  const char* after;
  Integer (*expected)(Integer x, Integer count);

  std::string text(int count) const { return before + numbered(piece, count) + after; }
};

Integer is_listed(Integer x, Integer count) { return x >= 0 && x < count ? 1 : 0; }
Integer is_not_listed(Integer x, Integer count) { return 1 - is_listed(x, count); }
Integer tripled_if_listed(Integer x, Integer count) { return is_listed(x, count) != 0 ? 3 * x : -1; }
Integer plus_all(Integer x, Integer count) { return x + count * (count - 1) / 2; }
Integer times_all(Integer x, Integer count) { return x * plus_all(1, count); }
Integer same(Integer x, Integer /*count*/) { return x; }

constexpr Chain kInKernels[] = {
    {"for i in 0..n { y[i] = i64(false", " || x[i] == #", ") }", is_listed},
    {"for i in 0..n { let v = x[i]; y[i] = i64(true", " && v != #", ") }", is_not_listed},
    {"for i in 0..n { let v = x[i]; y[i] = i64(false", " || v == -9 || x[i] == #", ") }", is_listed},
    {"for i in 0..n { y[i] = 1; if true", " && x[i] != #", " { continue }; y[i] = 0 }", is_not_listed},
    {"for i in 0..n { var t = 0; while t == 0", " && x[i] != #", " { t = 1 }; y[i] = t }", is_not_listed},
    {"for i in 0..n { y[i] = i64(false", " | (x[i] == #)", ") }", is_listed},
    {"for i in 0..n { y[i] = x[i]", " + x[i] * #", " }", times_all},
    {"for i in 0..n { y[i] = x[i]", " + x[i + # * (n / 1000)] * #", " }", times_all},  // Each term keeps its check.
    {"for i in 0..n { y[i] = x[i]", " * 1 / 1", " }", same},
    {"for i in 0..n { y[i] = x[i] + (0", " + #", ") }", plus_all},
    {"for i in 0..n { y[i] = i64(f64(x[i]) + (exp(0.0) - 1", " + #", ")) }", plus_all},
    {"for i in 0..n { y[i] = ", "x[i] == # ? 3 * # : ", "-1 }", tripled_if_listed},
    {"for i in 0..n { ", "if x[i] == # { y[i] = 3 * # } else ", "{ y[i] = -1 } }", tripled_if_listed},
    {"for i in 0..n { y[i] = 1\n", "if x[i] == # { continue }\n", "y[i] = 0 }", is_listed},
    {"for i in 0..n { y[i] = 1; for j in 0..n {\n", "if x[i] == # { break }\n", "y[i] = 0 } }", is_listed},
    {"y = f(x) }\nfn f(v: i64) -> i64 {\n", "if v == # { return 3 * # }\n", "return -1", tripled_if_listed},
    {"y = x", " + x * #", "", times_all},
    {"let t = x", " + #", "; y = t; y[0] = t[0]", plus_all},
    {"y = x + T[0] }\nconst T: i64[1] = [0", " + #", "]\nfn unused() {", plus_all},
    {"y = x * T[0] }\nconst T: i64[1] = [", "# < 0 || false ? 7 : ", "1]\nfn unused() {", same},
    {"f(x, y) }\nfn f(x: i64[m", " + # - #", "], y: out i64[m]) { y = x", same},
};

constexpr Chain kFormulas[] = {
    {"x", " + x * #", "", times_all},
    {"x", " // 1", "", same},
    {"x + (len(x) * 0", " + #", ")", plus_all},
    {"i64((x == -9)", " | (x == #)", ")", is_listed},
    {"where(x != 0, x * x // x", " + 0", ", 0)", same},
    {"x * (", "len(x) == -1 - # ? # : ", "1)", same},
    {"x * i64(len(x) > 0", " && len(x) > -#", ")", same},
};

class Chains : public OnTarget {
 protected:
  template <class Compile>
  void expect_values(const Chain& chain, const Compile& compile_text) {
    SCOPED_TRACE(chain.text(2));
    for (const int count : {3, 150, 5000}) {
      options.set("verify", count < 5000 ? "true" : "false");
      Integers x{count - 1, count, count / 2};
      for (Integer value = -3; value < 40; ++value) x.push_back(value);
      Integers expected;
      for (const Integer value : x) expected.push_back(chain.expected(value, count));
      Integers y(x.size());
      on_small_stack([&] { compile_text(chain.text(count)).template typed<void(In, Out)>()(x, y); });
      EXPECT_EQ(y, expected) << "with " << count << " terms";
    }
  }
};

TEST_P(Chains, InKernels) {
  for (const Chain& chain : kInKernels) {
    expect_values(
        chain, [&](const std::string& body) { return kernel("kernel k(x: i64[n], y: out i64[n]) { " + body + " }"); });
  }
}

TEST_P(Chains, InFormulas) {
  const lw_operand operand{"x", LW_I64, 1};
  for (const Chain& chain : kFormulas) {
    expect_values(chain, [&](const std::string& formula) {
      return compile_expression(formula, {&operand, 1}, options);
    });
  }
}

TEST_P(Chains, EarlyReturnsFromAKernel) {
  options.set("verify", "false");
  const std::string source =
      "kernel k(a: i64) -> i64 {\n" + numbered("if a == # { return 3 * # }\n", 5000) + "return -1 }";
  on_small_stack([&] {
    const auto run = kernel(source).typed<Integer(Integer)>();
    for (const Integer a : {-1, 0, 2500, 4999, 5000}) EXPECT_EQ(run(a), tripled_if_listed(a, 5000));
  });
}

TEST_P(Chains, AnInvariantTermOfAnUnrolledSum) {
  options.set("verify", "false");
  const std::string source = "kernel k(x: i64[n], u: i64) -> i64 {\nlet s = 0" + numbered(" + (u ^ #)", 5000) +
                             "\nvar t = 0\nfor i in 0..n - 1 step 2 { t += s; t += x[i] + x[i + 1] }\nreturn t }";
  on_small_stack([&] {
    EXPECT_EQ(kernel(source).typed<Integer(In, Integer)>()(Integers{1, 2, 3, 4}, 0), 4999 * 5000 + 10);
  });
}

TEST_P(Chains, TermsAfterTheDecidingOneAreNotEvaluated) {
  const auto run =
      kernel("kernel k(x: i64[n]) -> bool { return false" + numbered(" || x[#] == 7", 50) + " }").typed<bool(In)>();
  EXPECT_TRUE(run(Integers{1, 2, 7}));
  expect_error(LW_ERROR_RUN, "index 3", [&] { run(Integers{1, 2, 3}); });
}

LW_ON_EVERY_TARGET(Chains);

}  // namespace
}  // namespace lanewise::testing
