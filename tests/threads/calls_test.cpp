// What a call promises, while threads run it.

#include <xmmintrin.h>

#include "threads/support.h"

namespace lanewise::testing {
namespace {

class Calls : public Threaded {};

TEST_P(Calls, AFailingChunkFailsTheCallWithItsOwnMessage) {
  const auto pick =
      kernel("kernel k(x: i64[n], y: out i64[n]) {\n  for i in 0..n { y[i] = x[x[i]] }\n}").typed<void(In, Out)>();
  Integers x(500, 1);
  Integers y(500);
  x[377] = 12345;
  const Error error = error_of([&] { pick(x, y); });
  EXPECT_THAT(error.what(), HasSubstr("index 12345 is out of range for `x`, whose length there is 500"));
  EXPECT_EQ(error.line(), 2U);

  x[377] = 1;
  pick(x, y);
  EXPECT_EQ(y, x);
  EXPECT_EQ(executor.loops, 2);
}

TEST_P(Calls, ChunksDrawOnTheCallsScratchLimit) {
  options.set("scratch-limit", "4000");
  const auto run =
      kernel("kernel k(x: i64[n], y: out i64[n]) { for i in 0..n { var t: i64[x[i]]; t[0] = i; y[i] = t[i % 2] } }")
          .typed<void(In, Out)>();
  Integers y(50);
  run(Integers(50, 100), y);
  EXPECT_EQ(y[48], 48);
  expect_error(LW_ERROR_MEMORY, "scratch", [&] { run(Integers(50, 1000), y); });
  EXPECT_EQ(executor.loops, 2);
}

TEST_P(Calls, ATimeoutStopsEveryChunk) {
  options.timeout_ms(10);
  const auto spin =
      kernel("kernel k(y: mut i64[n]) { for i in 0..n { while y[i] != 1 { y[i] += 2 } } }").typed<void(Out)>();
  Integers y(100);
  expect_error(LW_ERROR_TIMEOUT, "timeout", [&] { spin(y); });
}

TEST_P(Calls, WorkersRoundToNearestAndKeepTheirOwnMode) {
  options.executor([](void*, lw_task task, void* context, std::size_t count) {
    std::jthread([=] {
      _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
      for (std::size_t index = 0; index < count; ++index) task(context, index);
      EXPECT_EQ(_MM_GET_ROUNDING_MODE(), unsigned{_MM_ROUND_UP});
    }).join();
  });
  const auto nudge = kernel("kernel k(y: mut f32[n]) { y += 1e-20; y *= 2 }").typed<void(std::span<float>)>();
  std::vector<float> y(100, 1);
  nudge(y);
  EXPECT_THAT(y, ::testing::Each(2.0F));
}

TEST_P(Calls, CallersMayRaceToCompileAChunk) {
  const auto total = kernel("kernel k(x: i64[n]) -> i64 { return sum(x) }").typed<std::int64_t(In)>();
  const Integers x(1000, 3);
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 4; ++caller) callers.emplace_back([&] { EXPECT_EQ(total(x), 3000); });
}

LW_ON_MACHINE_TARGETS(Calls);

}  // namespace
}  // namespace lanewise::testing
