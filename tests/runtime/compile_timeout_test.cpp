// The option `timeout-ms` bounds compiling as well as running.

#include "runtime/long_programs.h"

namespace lanewise::testing {
namespace {

constexpr const char* kPastTheTimeout = "compiling ran past the timeout of 1 ms";

/// It takes many times the least time that a compile is given.
std::string kernel_of_many_nests() {
  const std::string nest = "for i in 0..n { for j in 0..n { y[i] += m[i, j] * # } }\n";
  return "kernel k(m: f32[n, n], y: mut f32[n]) {\n" + numbered(nest, 4000) + "}";
}

class CompileTimeout : public ::testing::Test {
 protected:
  void SetUp() override {
    if (host_target() == "interp") GTEST_SKIP() << "this CPU runs no machine code";
    options.timeout_ms(1);
  }

  Options options;
};

TEST_F(CompileTimeout, EndsOneLargeKernel) {
  expect_error(LW_ERROR_TIMEOUT, kPastTheTimeout, [&] { compile(kernel_of_many_nests(), options); });
  // The limit has gone with its compile.
  EXPECT_EQ(compile("kernel k() -> i64 { return 7 }").kernel("k").typed<std::int64_t()>()(), 7);
}

TEST_F(CompileTimeout, CoversAllTheKernelsOfAModuleTogether) {
  const std::string source = numbered("kernel k#(x: f32[n], y: mut f32[n]) { y = x / (y + #) }\n", 10'000);
  expect_error(LW_ERROR_TIMEOUT, kPastTheTimeout, [&] { compile(source, options); });
}

TEST_F(CompileTimeout, CoversWhatACallOrAnExplanationCompiles) {
  const Kernel kernel = check(kernel_of_many_nests(), options).kernel("k");
  float cell = 1;
  float total = 0;
  const auto call = kernel.typed<void(View<const float, 2>, std::span<float>)>();
  expect_error(LW_ERROR_TIMEOUT, kPastTheTimeout, [&] {
    call(View<const float, 2>(&cell, {1, 1}), std::span(&total, 1));
  });
  expect_error(LW_ERROR_TIMEOUT, kPastTheTimeout, [&] { kernel.explain(); });
}

}  // namespace
}  // namespace lanewise::testing
