// The library's own workers.

#include <numeric>

#include "threads/support.h"

namespace lanewise::testing {
namespace {

TEST(Pool, ServesManyCallersAtOnce) {
  Options options;
  options.threads(4).set("force-split", "true");
  const auto step = compile("kernel k(x: mut i64[n]) -> i64 { x += 1; return sum(x) }", options).kernel("k");
  const auto call_often = [&] {
    Integers x(1000);
    for (int round = 1; round <= 300; ++round) {
      ASSERT_EQ(step.typed<std::int64_t(Out)>()(x), 1000 * round);
      if (round % 50 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));  // The workers fall asleep.
    }
  };
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 3; ++caller) callers.emplace_back(call_often);
}

std::atomic<int> arrived = 0;

/// Returns once three threads have been in it at once.
std::int64_t meet(std::int64_t x) {
  ++arrived;
  while (arrived < 3) std::this_thread::yield();
  return x;
}

TEST(Pool, WakesItsWorkersForEachLoop) {
  if (host_target() == "interp") GTEST_SKIP() << "this CPU runs no machine code";
  Options options;
  options.threads(3).set("force-split", "true").add_function("meet", meet);
  const Module module =
      compile("extern fn meet(x: i64) -> i64\nkernel k(x: i64[n], y: out i64[n]) { y = meet(x) }", options);
  Integers x(100);
  std::iota(x.begin(), x.end(), 0);
  for (const int idle_milliseconds : {0, 0, 5, 0, 5}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(idle_milliseconds));
    arrived = 0;
    Integers y(100);
    module.kernel("k").typed<void(In, Out)>()(x, y);
    EXPECT_EQ(y, x);
  }
}

}  // namespace
}  // namespace lanewise::testing
