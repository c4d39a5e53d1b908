#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <functional>
#include <lanewise/lanewise.hpp>
#include <span>
#include <string>
#include <vector>

namespace lanewise::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using In = std::span<const std::int64_t>;
using Out = std::span<std::int64_t>;
using Integers = std::vector<std::int64_t>;

/// The error that `action` throws.
inline Error error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return {LW_ERROR_INTERNAL, "there was no error"};
}

inline void expect_error(lw_error_kind kind, const std::string& text, const std::function<void()>& action) {
  const Error error = error_of(action);
  EXPECT_THAT(error.what(), HasSubstr(text));
  EXPECT_EQ(error.kind(), kind) << error.what();
}

/// A fixture whose tests run once for each target, with every verifier on.
class OnTarget : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!host_supports(GetParam())) GTEST_SKIP() << "this CPU lacks " << GetParam();
    options.target(GetParam()).set("verify", "true");
  }

  Kernel kernel(std::string_view source) const { return compile(source, options).kernels().at(0); }

  Options options;
};

#define LW_ON_EVERY_TARGET(suite)                                                                   \
  INSTANTIATE_TEST_SUITE_P(Targets, suite, ::testing::Values("interp", "scalar", "avx2", "avx512"), \
                           [](const auto& each) { return each.param; })

}  // namespace lanewise::testing
