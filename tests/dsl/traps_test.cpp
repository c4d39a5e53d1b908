#include <algorithm>
#include <utility>

#include "dsl/support.h"

namespace lanewise::dsl {
namespace {

using ::testing::Not;
using Cases = std::initializer_list<std::pair<const char*, const char*>>;

std::string program(std::string_view body) {
  return "const AREA = 16 * 20; const SIDE: u8 = 20; const HALF: i32 = 5 / 2; const DIGITS: u8[2] = [1, 9]\n"
         "fn wide(v: i32) -> i32 { return v }\n"
         "kernel k(flag: bool, a: u8, b: u8, s: i16, w: u16, k: i32, u: u32, q: u64, f: f32, d: f64,\n"
         "         p: u8[n], x: f32[n], y: mut f32[n], z: mut i32[n], m: mut u8[n]) {\n" +
         std::string(body) + "\n}";
}

void expect_one_error(Cases cases) {
  for (const auto& [body, text] : cases) {
    const std::string found = diagnostics_of(program(body));
    EXPECT_THAT(found, HasSubstr(text)) << body;
    EXPECT_THAT(found, HasSubstr(": error: ")) << body;
    EXPECT_EQ(std::ranges::count(found, '\n'), 1) << body << "\n" << found;
  }
}

void expect_traps(Cases cases) {
  expect_one_error(cases);
  for (const auto& [body, text] : cases) {
    const Program tolerated = check(program(body), Severity::Warning);
    EXPECT_TRUE(tolerated.ok) << body;
    EXPECT_EQ(tolerated.diagnostics.size(), 1U) << body;
  }
}

void expect_accepted(std::initializer_list<const char*> bodies) {
  for (const char* body : bodies) EXPECT_EQ(diagnostics_of(program(body)), "") << body;
}

TEST(Traps, AConstantMustFitItsType) {
  expect_traps({
      {"let v = a > 16 * 20", "is 320, which does not fit u8"},
      {"let v = a > AREA", "compute in i32"},
      {"let v = a > SIDE * SIDE", "is 400"},
      {"let v = k > 2 ** 32", "compute in i64"},
      {"let v = a < 1 << 8", "is 256"},
      {"let v = a + (1 - 2)", "is -1"},
      {"let v = a & (1 << 8) - 1", "write `255`"},
      {"let v = a + (200 + 100) / 2", "is 150, but computed in u8 it gives 22"},
      {"let v = a & ~(1 << 8)", "does not fit u8"},
      {"let v: u8 = flag ? 16 * 20 : 0", "is 320"},
      {"let v = u8(a + 16 * 20)", "is 320"},
      {"let v = i32.max + 1", "is 2147483648"},
      {"let v = 10 ** 19", "does not fit i64"},
      {"let v = 7 ** 1000", "does not fit i64"},
      {"let v = f64(10 ** 20)", "compute with floats"},
      {"let v = u64(1 << 64)", "does not fit i64"},
      {"let v = u8.saturate(2 ** 64)", "does not fit i64"},
      {"let v = k ** (SIDE * SIDE)", "is 400"},
      {"let v = wide(65536 * 65536)", "does not fit i32"},
      {"var t: f32[SIDE * SIDE]", "is 400"},
      {"y = x * 1e40", "outside the range of f32"},
      {"y = x + 1e-50", "outside the range of f32"},
      {"y = x * (1e30 * 1e30)", "compute in f64"},
      {"y = x / 10 ** 40", "outside the range of f32"},
      {"let v = 1e400", "outside the range of f64"},
  });
  EXPECT_THAT(diagnostics_of("const T: u8[1] = [16 * 20]"), HasSubstr("is 320"));
  EXPECT_THAT(diagnostics_of("const C: u8 = 16 * 20"), HasSubstr("is 320"));
  expect_accepted({"let v = a & ~7", "let v = a & ~0 << 4", "let v = a == 2 ** 8 - 1", "let v = k < (1 << 31) - 1",
                   "let v = k > -2 ** 31", "let v = q < 2 ** 64 - 1", "let v = q & 1 << 63", "let v = u64(1 << 63)",
                   "let v = a > u8(16 * 20)", "let v = i32(a) > AREA", "let v = u8(SIDE * SIDE)",
                   "let v = k & i32(1 << 31)", "let v: u8 = SIDE < 8 ? 1 << SIDE : 0", "y = x * f32(1e40)",
                   "y = x * (1 / 0) + 0e5 - inf", "y = x + 1e-40"});
}

TEST(Traps, NarrowArithmeticMustNotWrapAndThenWiden) {
  expect_traps({
      {"let v: i32 = a * b", "`i32(a) * b`"},
      {"let v: i64 = w * w", "`i64(w) * w`"},
      {"let v: u16 = a * b", "`u16(a) * b`"},
      {"let v = f * (a - b)", "`i16(a) - b`"},
      {"let v = k + (a + b) / 2", "`i32(a) + b`"},
      {"let v = k | a << 8", "`i32(a) << 8`"},
      {"let v = k + -a", "`-i32(a)`"},
      {"let v = k + abs(s)", "`abs(i32(s))`"},
      {"let v = k + (a + b) % 10", "may wrap"},
      {"let v = k + max(p + 1)", "`i32(p) + 1`"},
      {"let v = sum(p ** 2)", "`u16(p) ** 2`"},
      {"let v = cumsum(p + p)", "may wrap"},
      {"let v = sum(where(p > 0, p * p, 0))", "may wrap"},
      {"let v = wide(a + 1)", "may wrap"},
      {"let v = x[a + b]", "may wrap"},
      {"for i in 0..a + 1 { }", "may wrap"},
      {"z[0] += p[0] * p[1]", "`i32(p[0]) * p[1]`"},
      {"let t = p * p\nlet v = sum(t)", "on line 6"},
      {"let v = k + (((((((a * b | 1) | 2) | 3) | 4) | 5) | 6) | 7)", "may wrap"},
      {"let v = k + (a < b ? a - b : 0)", "may wrap"},
      {"if a > b { } else { z = a - b }", "may wrap"},
      {"if a > b { }; z = a - b", "may wrap"},
      {"if flag { assert(a > b) }; z = a - b", "may wrap"},
      {"if flag { } else if a < b { return }; z = a - b", "may wrap"},
      {"for i in 0..n { if a < b { break } }; z = a - b", "may wrap"},
      {"z = a - b % 16", "may wrap"},
      {"z = min(p) - max(p)", "may wrap"},
      {"var t = a * b; z = t", "`i32(a) * b`"},
      {"var t = p[0]; for i in 1..n { t += p[i] }; z = t", "`i32(t) + p[i]`"},
      {"var t = a & 1; t = b; z = t + 1", "may wrap"},
      {"m = u8.saturate(a + b)", "`i32(a) + b`"},
      {"let v = i16.saturate(s + s)", "`i32(s) + s`"},
      {"if m[0] > 0 { m = 0; z = m[0] - 1 }", "may wrap"},
  });
  expect_accepted({"z = i32(a) * b",
                   "z = u8(a * b)",
                   "z = i32(a * b)",
                   "m = p * p + 1",
                   "m = cumsum(p * p)",
                   "z = k >> a + 3",
                   "z = (a & 3) + 3",
                   "z = a >> 1",
                   "z = (a >> 1) + (b >> 1)",
                   "z = 255 - a",
                   "z = ~a",
                   "z = s / s",
                   "z = u16(a) * b",
                   "z = i16(a) - b",
                   "z = (a + b) & 15",
                   "z = (a + b) % 16",
                   "z = a & a - 1",
                   "z = min(a, 15) * 17",
                   "z = u8(flag) + u8(a > b)",
                   "z = DIGITS[k] + '0'",
                   "z = u8((u + 1) % 10) + '0'",
                   "z = popcount(a - 1) + 1",
                   "let low = a & 15; z = low * low",
                   "let t: u8 = a * b; z = t",
                   "var t: u8 = a * b; t += a; z = t",
                   "var t = a; while t > 0 { t -= 1; z[t] = 0 }",
                   "var t = a; t = max(t, b) ^ 1; z = t",
                   "var t = a; t *= b; m = t; z = t & 15",
                   "m = u8.saturate(i16(a) + b)",
                   "assert(a >= b); z = a - b",
                   "if a < b { return }; z = a - b",
                   "for i in 0..n { if p[i] < '0' || p[i] > '9' { continue }; z[i] = p[i] - '0' }",
                   "z = p - p % 16",
                   "z = p - min(p)",
                   "z = max(p) - min(p)",
                   "z = a > b ? a - b : b - a",
                   "z = where(p >= 10, p - 10, 0)",
                   "z = max(a, b) - min(a, b)",
                   "if a >= '0' && a <= '9' { z = (a - '0') * 10 }",
                   "if a < b { } else { z = a - b }"});
}

TEST(Traps, AnOrderHoldsOnlyForElementsThatLineUp) {
  expect_traps({
      {"let g = p[:, None] & p; z = (max(g, axis=1) - g)[0] + z", "may wrap"},
      {"let g = p[:, None] & p; z = max(g, axis=0) - min(g, axis=1)", "may wrap"},
      {"z = where(p > 9, (p - 9)[::-1], z)", "may wrap"},
      {"z = where(p > 9, max(p - 9), z)", "may wrap"},
  });
  expect_accepted({
      "let g = p[:, None] & p; z = (max(g, axis=0) - g)[0] + z",
      "let g = p[:, None] & p; z = (g - min(g, axis=1, keepdims=true))[0] + z",
      "let g = p[:, None] & p; z = max(g, axis=1) - min(g, axis=1)",
      "z[1:] = where(p[1:] > p[:-1], p[1:] - p[:-1], z[1:])",
      "z = where(p[:, None] > p.T, p[:, None] - p.T, z)[0]",
      "z = where(a > b && p[0] > 0, z + max(p & i32(0) + (a - b)), z)",
  });
}

TEST(Traps, AnIntegerQuotientMustNotBecomeAFloat) {
  expect_traps({
      {"y = p / 255", "`f32(p) / 255.0`"},
      {"y = x + a / b", "`f32(a) / f32(b)`"},
      {"let v = d * (k / 2 + 1)", "`f64(k) / 2.0`"},
      {"let v = d * (k + a / 2)", "drops the fraction"},
      {"let v = f ** (a / 2)", "drops the fraction"},
      {"y = flag ? a / 2 : b", "drops the fraction"},
      {"let t = p / 255; y = t", "drops the fraction"},
      {"var t = a; t /= 255; y = t", "drops the fraction"},
      {"y = f32(1 / 3)", "`1.0 / 3`"},
      {"let v = f64(AREA / 7 + 1)", "`1.0 / 3`"},
  });
  expect_accepted({"y = f32(p / 255)", "y = f32(p) / 255", "y = p // 255", "y = f32(1.0 / 3)", "y = f32(7 // 2)",
                   "y = f32(AREA / 2)", "y = x * (1 / 3)", "y = a / 10 % 10", "y = p[k / 2]", "let v = d * i32(k / 2)",
                   "let v = d * HALF"});
}

TEST(Traps, AnUnsignedDifferenceHasNoAbs) {
  expect_traps({
      {"let v = abs(a - b)", "`abs_diff(a, b)`"},
      {"let v = abs(q - 1)", "`abs_diff(q, 1)`"},
      {"let v = sum(abs(p - a))", "`abs_diff(p, a)`"},
      {"let v = abs(2 * (u - a) + 1)", "`i64(u) - a`"},
      {"let v = abs(a - b - 1)", "`i32(a) - b`"},
      {"let v = abs(2 * a - b)", "`2 * i32(a)`"},
      {"let v = abs(-a + b)", "`-i32(a)`"},
      {"let v = abs(q - u + 1)", "all that is added"},
      {"var t = a; t -= b; let v = abs(t)", "`i32(t) - b`"},
      {"let t = a - b; let v = abs(t)", "abs_diff"},
  });
  expect_accepted({"let v = abs(k - a)", "let v = abs(u8(a - b))", "let v = abs(i16(a) - b)", "let v = abs(255 - a)"});
}

TEST(Hints, ConvertBeforeAnythingIsLost) {
  expect_one_error({
      {"let v: f64 = sum(x > 0) / n", "`f64(...) / f64(n)`"},
      {"y = k / 2", "`f32(k) / 2.0`"},
      {"let v: f64 = 2 * sum(z * z / k)", "convert before dividing"},
      {"y = x + k / 2", "`f64(k) / 2.0`"},
      {"let v = sqrt(k / 2)", "`f64(k) / 2.0`"},
      {"let v = sqrt(a * a + b * b)", "`i32(a) * a`"},
      {"let v = q + s * s", "`i32(s) * s`"},
      {"let v = u + s * s", "`i32(s) * s`"},
      {"let v = k / 2 * 0.5", "before any arithmetic"},
      {"let v = a * b > 1000", "before any arithmetic"},
      {"m = s * s", "before any arithmetic that may wrap in i16"},
      {"y = k * k", "before any arithmetic that may wrap in i32"},
  });
}

TEST(Hints, OfferFirstWhatKeepsEveryValue) {
  expect_one_error({
      {"y = x + k", "(convert the i32 operand with `f64(...)`"},
      {"let v = sqrt(k)", "`f64(x)`"},
      {"let v = sum(p) / n", "`f64(...)` to keep the fraction"},
      {"let v = a ** b", "`f64(x)`"},
      {"let v = u64((1 << 64) - 1)", "`u64(18446744073709551615)`"},
      {"let v = k + u", "`i64(...)`"},
      {"let v = k + q", "no integer type holds both"},
      {"let v = q + flag", "convert the bool"},
      {"m = k", "(declare the place as i32 to keep every value; `u8.saturate(...)`"},
      {"m = f", "`u8(round(...))`"},
      {"let v = from_bits(n)", "`u64(x)`"},
      {"let v = p @ p", "`i32(a) @ b`"},
      {"let v = mean(p * p)", "widen an operand first"},
  });
  EXPECT_THAT(diagnostics_of(program("let v = from_bits(d)")), Not(HasSubstr("u64(x)")));
}

TEST(Traps, AreLookedForOnceInASharedConstant) {
  std::string source = "const C0: i64 = 1\n";
  for (int level = 1; level <= 16; ++level) {
    const std::string before = "C" + std::to_string(level - 1);
    source += "const C" + std::to_string(level) + ": i64 = " + before + " + " + before + "\n";
  }
  // Walking each mention would take billions of steps.
  for (int index = 0; index < 20'000; ++index) source += "fn g" + std::to_string(index) + "() -> i64 { return C16 }\n";
  EXPECT_EQ(diagnostics_of(source), "");
}

}  // namespace
}  // namespace lanewise::dsl
