// Which `out` arrays need no clearing. A wrong "yes" would show a caller whatever the memory held before.

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

bool overwrites(const std::string& body) {
  const std::string source = "kernel k(x: f32[m, n], flag: bool, y: out f32[m, n]) {\n" + body + "\n}";
  return compile(source).kernels().at(0).overwrites(2);
}

TEST(Outputs, AreOverwrittenByASweepThatComesBeforeEveryRead) {
  EXPECT_TRUE(overwrites("y = x * 2"));
  EXPECT_TRUE(overwrites("y = 0; y[0, 0] += 1"));
  EXPECT_TRUE(overwrites("for j in 0..n { for i in 0..m { y[i, j] = x[i, j]; y[i, j] += 1 } }"));
  EXPECT_TRUE(overwrites("for i in 0..m { for j in 0..n { if flag { y[i, j] = 1 } else { y[i, j] = 2 } } }"));
  EXPECT_TRUE(overwrites("for i in 0..m { for j in 0..n { y[i, j] = 0 }; for j in 1..n { y[i, j] += y[i, j - 1] } }"));
}

TEST(Outputs, AreNotIfAnyElementMayBeSkippedOrReadFirst) {
  for (const char* body : {
           "",
           "y += x",
           "if flag { y = x }",
           "if flag { return }; y = x",
           "y[1:] = x[1:]",
           "let first = y[0, 0]; y = x + first",
           "for i in 0..m { for j in 1..n { y[i, j] = 1 } }",
           "for i in 0..m { for j in 0..n step 2 { y[i, j] = 1 } }",
           "for i in 0..m { for j in 0..i { y[i, j] = 1 } }",
           "for i in 0..m { y[i, i] = 1 }",
           "for i in 0..m { for j in 0..n { if x[i, j] > 0 { y[i, j] = 1 } } }",
           "for i in 0..m { for j in 0..n { y[i, j] = 1; if x[i, j] > 0 { break } } }",
           "for i in 0..m { for j in 0..n { y[i, j] = 1; if x[i, j] > 0 { return } } }",
           "for i in 0..m { if flag { continue }; for j in 0..n { y[i, j] = 1 } }",
           "for i in 0..m { for j in 0..n { y[i, j] = y[i, n - 1] } }",
           "for i in 0..m { for j in 0..n { y[i, j] = 0 }; y[i, 0] = y[m - 1, 0] }",
           "for t in 0..m - n { y = x }",
       }) {
    EXPECT_FALSE(overwrites(body)) << body;
  }
}

TEST(Outputs, AreNoInputsNorParametersThatDoNotExist) {
  const Kernel kernel = compile("kernel k(x: f32[n], a: f32, y: out f32[n]) { y = a * x }").kernels().at(0);
  for (const std::size_t index : {0, 1, 3, 63, 1000}) EXPECT_FALSE(kernel.overwrites(index));
}

}  // namespace
}  // namespace lanewise::testing
