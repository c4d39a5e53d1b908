// Programs whose answers were worked out from the language's definition. The interpreter judges the compiler
// everywhere else; these judge the interpreter.

#include <cmath>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

class Meaning : public OnTarget {
 protected:
  /// Runs `body` on x = [1, 2, 3, 4, 5, 6].
  Integers run(const std::string& body) const {
    const std::string helpers = R"(
      const T: i64[3] = [10, 20, 30]
      fn bump(v: mut i64[k]) -> i64 { v[0] += 10; return k }
      fn pair(a: i64) -> (i64, i64) { return a + 1, a - 1 }
      fn odd(a: i64) -> i64 { if a % 2 == 1 { return a }; return 0 }
      fn inner(a: i64[k], b: i64[k]) -> i64 { return sum(a * b) })";
    Integers x{1, 2, 3, 4, 5, 6};
    kernel("kernel k(x: mut i64[n]) { " + body + "\n}" + helpers).typed<void(Out)>()(x);
    return x;
  }
};

TEST_P(Meaning, Statements) {
  const std::pair<const char*, Integers> cases[] = {
      {"for i in 1..n { x[i] += x[i - 1] }", {1, 3, 6, 10, 15, 21}},
      {"for i in n - 1..-1 step -2 { x[i] = 0 }", {1, 0, 3, 0, 5, 0}},
      {"for i in i64.max - 3..i64.max step 2 { x[0] += 1 }", {3, 2, 3, 4, 5, 6}},
      {"for i in 0..n { if i == 1 { continue } else if i == 3 { break }; x[i] = 0 }", {0, 2, 0, 4, 5, 6}},
      {"var i = 0; while true { if x[i] > 2 { return }; x[i] = 9; i += 1 }", {9, 9, 3, 4, 5, 6}},
      {"x[0] += bump(x)", {7, 2, 3, 4, 5, 6}},
      {"x[5] = bump(x[2:4])", {1, 2, 13, 4, 5, 2}},
      {"let a, b = pair(x[3]); x[0], x[1] = a, b", {5, 3, 3, 4, 5, 6}},
      {"x[0], x[5] = x[5], x[0]", {6, 2, 3, 4, 5, 1}},
      {"if n > 9 && x[9] > 0 || n == 6 { x[0] = n < 9 ? 7 : x[9] }", {7, 2, 3, 4, 5, 6}},
      {"for i in 0..2 { var t: i64[2]; t[1] += x[i]; x[i + 2] = t[0] + t[1] }", {1, 2, 1, 2, 5, 6}},
      {"x[1:] = x[:n - 1]", {1, 1, 2, 3, 4, 5}},
      {"x[1:] += x[:n - 1]", {1, 3, 5, 7, 9, 11}},
      {"x = x[::-1]", {6, 5, 4, 3, 2, 1}},
      {"x[1::2] = 0; x[4:0:-3] = -1", {1, -1, 3, 0, -1, 0}},
      {"let t = x + 0; let v = x[:]; x = 1; x += t * v", {2, 3, 4, 5, 6, 7}},
      {"x = T[x % 3]", {20, 30, 10, 20, 30, 10}},
      {"x = cumsum(odd(x))", {1, 1, 4, 4, 9, 9}},
      {"x[0] = inner(x[:3], x[3:] + 1)", {38, 2, 3, 4, 5, 6}},
      {"var m: i64[2, 3]; m[0] = x[:3]; m[1] = x[3:]; x[:2] = m[:, 2]; x[2] = sum(m[:, 1:])", {3, 6, 16, 4, 5, 6}},
      {"x[0], x[1], x[2], x[3] = argmin(x % 3), argmax(x % 3), min(x), max(x)", {2, 1, 1, 6, 5, 6}},
      {"x[0], x[1], x[2] = i64(any(x > 5)), i64(all(x > 1)), sum(x > 2)", {1, 0, 4, 4, 5, 6}},
      {"x[0], x[1] = i64(all(x[:0] > 9)), len(x[2:] / 1); x[:0] /= 0", {1, 4, 3, 4, 5, 6}},
  };
  for (const auto& [body, expected] : cases) EXPECT_EQ(run(body), expected) << body;
}

TEST_P(Meaning, Failures) {
  const std::pair<const char*, const char*> cases[] = {
      {"x[n] = 0", "index 6"},
      {"let unused = x[x[0] - 2]", "index -1"},
      {"x = T[x]", "`T`"},
      {"x[4:2] = 0", "slice"},
      {"x[1:] = x", "shape"},
      {"x /= x - 3", "zero"},
      {"for i in 0..n step x[0] - 1 { }", "step"},
      {"var t: i64[2 - n]", "-4"},
      {"assert(n < 3, \"too long\")", "too long"},
      {"if n > 0 { unreachable }", "unreachable"},
      {"x[0] = max(x[n:])", "empty"},
      {"x[0] = inner(x, x[1:])", "`b`"},
  };
  for (const auto& [body, text] : cases) {
    const Error error = error_of([&, source = body] { run(source); });
    EXPECT_EQ(error.kind(), LW_ERROR_RUN) << body;
    EXPECT_THAT(error.what(), HasSubstr(text)) << body;
    EXPECT_NE(error.column(), 0U) << body;
  }
}

TEST_P(Meaning, FloatSumAddsInTheStatedOrder) {
  const auto total = kernel("kernel k(x: f32[n]) -> f32 { return sum(x) }").typed<float(std::span<const float>)>();
  const float big = std::ldexp(1.0F, 24);  // Adding 1 to it changes nothing; adding 2 does.
  const auto with_ones_at = [&](std::size_t a, std::size_t b) {
    std::vector<float> x(20000);
    x[0] = big;
    x[a] = x[b] = 1;
    return total(x) - big;
  };
  EXPECT_EQ(with_ones_at(64, 128), 0);       // The same partial sum as the large one.
  EXPECT_EQ(with_ones_at(1, 65), 2);         // Another.
  EXPECT_EQ(with_ones_at(1, 2), 0);          // Folded into it one at a time.
  EXPECT_EQ(with_ones_at(16384, 16448), 2);  // The next block.
}

LW_ON_EVERY_TARGET(Meaning);

}  // namespace
}  // namespace lanewise::testing
