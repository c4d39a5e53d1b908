// What `explain` says of an array statement that has no loop of its own.

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

/// The body starts on line 2.
std::string reason_on_line(std::uint32_t line, const std::string& body) {
  Options options;
  options.target("avx2");
  const std::string source = "kernel k(x: f32[n], y: out f32[n], z: out f32[n]) {\n" + body + "\n}";
  for (const lw_remark& remark : check(source, options).kernels().at(0).explain()) {
    if (remark.line == line) return remark.reason;
  }
  return "no remark";
}

TEST(Fusion, ANameThatIsNotStoredSaysSo) {
  EXPECT_EQ(reason_on_line(2, "let t = x * 2\ny = t + 1"),
            "needs no array of its own: its elements are computed along with line 3");
}

TEST(Fusion, NeighbouringAssignmentsAreBothStored) {
  EXPECT_EQ(reason_on_line(3, "y = x * 2\nz = y + 1"), "fused with the loop on line 2");
}

TEST(Fusion, AStatementWithALoopOfItsOwnSpeaksOfThat) {
  EXPECT_THAT(reason_on_line(2, "let t = x * sum(x)\ny = t + 1"), HasSubstr("vectorized"));
  // The second copy stores `t`, since it overwrites `x` before it reads `t`.
  const std::string twice = "f(x, z, y); f(z, z, y) }\nfn f(x: f32[n], w: mut f32[n], y: out f32[n]) {\n";
  EXPECT_THAT(reason_on_line(4, twice + "let t = x * 2\nw[0] = 1\ny = t"), HasSubstr("vectorized"));
}

}  // namespace
}  // namespace lanewise::testing
