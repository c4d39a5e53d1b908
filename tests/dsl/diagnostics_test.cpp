#include <algorithm>
#include <utility>

#include "dsl/limits.h"
#include "dsl/support.h"

namespace lanewise::dsl {
namespace {

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

/// One mistake gives one diagnostic.
void expect_only(const std::string& source, const std::string& severity, const std::string& text) {
  const std::string found = diagnostics_of(source);
  EXPECT_THAT(found, HasSubstr(text)) << source;
  EXPECT_THAT(found, HasSubstr(": " + severity + ": ")) << source;
  EXPECT_EQ(std::ranges::count(found, '\n'), 1) << source << "\n" << found;
}

void expect_errors_in_kernel(Cases cases) {
  for (const auto& [body, text] : cases) expect_only(in_kernel(body), "error", text);
}

TEST(Errors, InText) {
  expect_errors_in_kernel({
      {"y = 1.5f", "numbers take no suffix"},
      {"let v: u64 = 0x1_0000_0000_0000_0000", "does not fit"},
      {"let v = 'ab'", "one ASCII character"},
      {"assert(flag, \"open)", "not closed on its line"},
      {"// note", "comments start with `#`"},
      {"let v = 0 < a < 1", "comparisons do not chain"},
      {"var v = 0; v++", "write `i += 1`"},
      {"if flag {", "never closed"},
  });
}

TEST(Errors, ACommentAfterSlashesIsNoDivision) {
  for (const char* body : {"y = x // halved", "y = x // a good start", "y = x // it's fine", "y = x  // a",
                           "y = x\t// 2", "y = x //\ny = x", "y = x; // a", "if flag { // a\n}", "y = x // sum",
                           "if flag // a test\n{ }", "y = x //===", "y = x /* a */"}) {
    expect_only(in_kernel(body), "error", "comments start with `#`");
  }
  for (const char* body : {"y = (x\n// a\n)", "y = min(x, // a\nx)"}) {
    EXPECT_THAT(check(in_kernel(body)).diagnostics.at(0).hint, HasSubstr("comments start with `#`")) << body;
  }
  expect_only("// A header\nkernel k() {}", "error", "comments start with `#`");
  for (const char* body : {"y = x // a", "y = x//2", "y = x  //  pi", "y   //= a", "y = x // a # why"}) {
    EXPECT_EQ(diagnostics_of(in_kernel(body)), "") << body;
  }
}

TEST(Errors, HabitsFromOtherLanguagesGetTheirTranslation) {
  expect_errors_in_kernel({
      {"if flag and flag { }", "write `&&`"},
      {"for i in range(n) { }", "0..n"},
      {"y = np.sqrt(x)", "no prefix"},
      {"y = dot(x, x)", "write `a @ b`"},
      {"var v: float = 0", "`f32`"},
      {"y = sqr(x)", "`sqrt`"},
  });
}

TEST(Errors, InTypes) {
  expect_errors_in_kernel({
      {"y[0] = d", "f32("},
      {"let v: u8 = 256", "does not fit"},
      {"let v: i32 = 1.5", "is a float"},
      {"if k { }", "x != 0"},
      {"y[a] = 0", "expected an integer"},
      {"let v = sqrt(k)", "works on"},
      {"let v = min(a, a, a)", "argument"},
  });
}

TEST(Errors, InStatements) {
  expect_errors_in_kernel({
      {"a = 1", "read-only"},
      {"x[0] = 1", "read-only"},
      {"for i in 0..n { i = 1 }", "`i`"},
      {"let t = x + 1; t[0] = 1", "read-only"},
      {"let v = 1; let v = 2", "already declared"},
      {"var v: f32", "needs a value"},
      {"break", "outside any loop"},
      {"a + 1", "not used"},
      {"return; y = z", "`z`"},
  });
}

TEST(Errors, InArrayExpressions) {
  expect_errors_in_kernel({
      {"y = x + m", "the place has rank 1"},
      {"y = sum(m, axis=2)", "axis 2 is out of range for an array of 2 dimensions"},
      {"y = sum(m, axis=k)", "`axis` must be a constant integer"},
      {"y = sum(m, 0, axis=1)", "`axis` is given twice"},
      {"y = sum(m, axes=1)", "`sum` takes one array, and also `axis=`, `keepdims=`"},
      {"let v = argmin(m, axis=(0, 1))", "works along one axis"},
      {"y = sqrt(x, out=y)", "expected a value"},
      {"y = abs(x=x)", "leave out `x=`"},
      {"y = x[..., ...]", "only one subscript can be `...`"},
      {"let v = m[None, None, None, None, None, None, None]", "at most 8 dimensions"},
      {"y = a @ x", "needs two arrays"},
      {"y = a.T", "needs an array"},
      {"(y + y).T = 0", "cannot be assigned"},
      {"var t: bit[n, n]", "has one dimension"},
      {"var t: f16[n]; t = d", "expected f32, found f64"},
      {"var t: f16 = 70000", "outside the range of f16"},
      {"y[0] = x", "rank"},
      {"if x > 0 { }", "`any` or `all`"},
      {"y = x > 0 ? x : 0", "where("},
      {"y[0] = x[0, 0]", "too many indices"},
      {"y[0] = a[0]", "cannot be indexed"},
      {"y = x[x > 0]", "mask"},
  });
}

TEST(Errors, InItems) {
  for (const auto& [source, text] : Cases{
           {"fn f() -> i64 { return g() }\nfn g() -> i64 { return f() }", "recursive"},
           {"const A = B\nconst B = A", "in terms of itself"},
           {"fn f() {}\nfn f() {}", "already declared"},
           {"kernel k(c: bool) -> i64 { if c { return 1 } }", "without a result"},
           {"kernel k(a: mut f32) {}", "only an array"},
           {"kernel k(x: f32[1, 1, 1, 1, 1, 1, 1, 1, 1]) {}", "at most 8"},
           {"extern fn f(x: f32[n]) -> f32", "only scalars"},
           {"const T: i32[3] = [1, 2]", "its type says `3`"},
           {"const T: i32[1] = [1 / 0]", "fails"},
           {"fn f(v: mut f32[n]) {}\nkernel k(x: f32[n]) { f(x) }", "read-only"},
       }) {
    expect_only(source, "error", text);
  }
}

TEST(Errors, AreAllReportedInSourceOrderUpToALimit) {
  EXPECT_THAT(diagnostics_of("kernel k() { f(); p = 1 }\nfn f() { q = 1 }"),
              ::testing::MatchesRegex("1:19: error: [^\n]*\n2:10: error: [^\n]*\n"));
  std::string body;
  for (int line = 0; line < 100; ++line) body += "y = z" + std::to_string(line) + "\n";
  EXPECT_EQ(check(in_kernel(body)).diagnostics.size(), kMaxDiagnostics);
}

TEST(Warnings, NameTheRiskAndLeaveTheProgramUsable) {
  for (const auto& [body, text] : Cases{
           {"var s = 0.0; for i in 0..n { s += x[i] }", "f64 by default"},
           {"y[0] = x[i64(-1)]", "only a negative literal counts from the end"},
       }) {
    expect_only(in_kernel(body), "warning", text);
    EXPECT_TRUE(check(in_kernel(body)).ok) << body;
  }
}

TEST(Warnings, SpareCodeThatMeansWhatItSays) {
  for (const char* body : {
           "let v: i32 = i32(b) * b",
           "let v: i32 = b >> 1",
           "y = f32(1.0 / 3)",
           "var s: f64 = 0; for i in 0..n { s += x[i] }",
           "let sum = 1; if flag { let sum = 2.5; y = f32(sum) }",
       }) {
    EXPECT_EQ(diagnostics_of(in_kernel(body)), "") << body;
  }
}

}  // namespace
}  // namespace lanewise::dsl
