// The loops whose stores bypass the cache are compiled by the first call that is large enough for them.

#include <gtest/gtest.h>

#include <lanewise/lanewise.hpp>
#include <numeric>

#include "runtime/kernel.h"

namespace lanewise::differential {
namespace {

constexpr const char* kFillsAnArray = "kernel k(x: u32[n], y: out u32[n]) { y = 3 * x + 1 }";

const runtime::DeferredStreaming* streaming_of(const Kernel& kernel) {
  return kernel.get()->find_variant({})->streaming.get();
}

bool is_compiled(const runtime::DeferredStreaming& streaming) {
  return streaming.compiled.find([](const runtime::Compiled&) { return true; }) != nullptr;
}

TEST(DeferredStreaming, WaitsForAnArrayAsLargeAsTheCache) {
  if (host_target() == "interp") GTEST_SKIP() << "this CPU runs no machine code";
  const Kernel kernel = compile(kFillsAnArray).kernel("k");
  const runtime::DeferredStreaming* streaming = streaming_of(kernel);
  ASSERT_NE(streaming, nullptr);

  const std::size_t fewest = streaming->fewest_bytes / sizeof(std::uint32_t);
  std::vector<std::uint32_t> x(fewest + 5);
  std::iota(x.begin(), x.end(), 0);
  const auto call = kernel.typed<void(std::span<const std::uint32_t>, std::span<std::uint32_t>)>();
  for (const std::size_t length : {fewest - 1, x.size()}) {
    std::vector<std::uint32_t> y(length);
    call(std::span(x).first(length), y);
    EXPECT_EQ(is_compiled(*streaming), length >= fewest);
    EXPECT_TRUE(std::ranges::equal(y, std::span(x).first(length), {}, {}, [](std::uint32_t v) { return 3 * v + 1; }));
  }
}

TEST(DeferredStreaming, IsNotForHostsWhoseCallsMustNeverCompile) {
  Options options;
  options.set("short-sizes", "false");
  EXPECT_EQ(streaming_of(compile(kFillsAnArray, options).kernel("k")), nullptr);
}

}  // namespace
}  // namespace lanewise::differential
