// Files as people save and type them.

#include "dsl/support.h"

namespace lanewise::dsl {
namespace {

TEST(Text, EncodingsAndLineEndsReadAlike) {
  for (const char* source : {
           "kernel k() -> i64 {\n  return 1\n}\n",
           "\xEF\xBB\xBFkernel k() -> i64 {\r\n\treturn 1 # caf\xC3\xA9\r\n}",
           "kernel k() -> i64\n{ ; return 1; }  # no final newline",
       }) {
    EXPECT_EQ(diagnostics_of(source), "") << source;
    EXPECT_EQ(check(source).kernels.size(), 1U);
  }
}

TEST(Text, ANewlineEndsOnlyACompleteStatement) {
  const std::string source = in_kernel(R"(y[0] =
      a +
      min(a,
          x[
            0])
    y[1] = flag ?
      1 :
      2
    if flag
    { y = 0 }
    else { y = 1 })");
  EXPECT_EQ(diagnostics_of(source), "");
  EXPECT_EQ(check(source).kernels.at(0)->body.size(), 3U);
}

TEST(Text, ColumnsCountCharacters) {
  EXPECT_THAT(diagnostics_of(in_kernel("assert(flag, \"\xC3\xA9\xC3\xA9\"); y = z")), HasSubstr("2:25: error: "));
}

TEST(Text, AReportShowsTheLineWithACaretAndTheHint) {
  const Diagnostic diagnostic{.position = {2, 3}, .message = "wrong", .hint = "mend it"};
  const std::string report = render(diagnostic, "first\r\nabcd\r\n", "f.lw");
  EXPECT_THAT(report, ::testing::StartsWith("f.lw:2:3: error: wrong\n"));
  const std::size_t line = report.find("abcd\n");
  ASSERT_NE(line, std::string::npos) << report;
  const std::size_t caret = report.find('^');
  EXPECT_EQ(caret - report.rfind('\n', caret), line + 2 - report.rfind('\n', line));
  EXPECT_THAT(report, ::testing::EndsWith("mend it"));
}

TEST(Text, EveryPrefixOfAProgramIsCheckedOrRefusedWithAPosition) {
  const std::string source = R"(const T: i32[2] = [1, 'a']
    fn f(v: f32[n + 1]) -> (f32, i64) { return v[::-1][0] ** 2, n }
    fast kernel k(x: f32[n], y: out f32[n]) { let p, q = f(x); while q > 0x1 { assert(p < 1e-3, "why"); y[T] += .5 } })";
  for (std::size_t length = 0; length <= source.size(); ++length) {
    const Program program = check(source.substr(0, length));
    EXPECT_TRUE(program.ok || (!program.diagnostics.empty() && program.diagnostics[0].position.line > 0)) << length;
  }
}

}  // namespace
}  // namespace lanewise::dsl
