// The host's code inside a call: an `extern fn` that fails, and a poll function.

#include <atomic>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

constexpr std::string_view kMapThroughScratch = R"(
  extern fn f(x: i64) -> i64
  kernel k(x: i64[n], y: out i64[n]) { for i in 0..n { var t: i64[n]; t[i] = f(x[i]); y[i] = t[i] + t[0] * 0 } })";

std::atomic<int> freed_causes = 0;
std::atomic<std::int64_t> last_argument = 0;

std::int64_t twice_or_fail(std::int64_t x) {
  last_argument = x;
  if (x == -1) throw std::domain_error("negative");
  if (x == -2) throw 2;
  if (x == -3) lw_fail_call("from C", &freed_causes, [](void* count) { ++*static_cast<std::atomic<int>*>(count); });
  return 2 * x;
}

class Callbacks : public OnTarget {};

TEST_P(Callbacks, AFunctionThatFailsFailsTheCall) {
  options.add_function("f", twice_or_fail);
  for (const char* is_shared : {"false", "true"}) {
    options.threads(3).set("force-split", is_shared);
    const auto map = kernel(kMapThroughScratch).typed<void(In, Out)>();
    Integers x(100, 4);
    Integers y(100);
    x[77] = -1;
    expect_error(LW_ERROR_RUN, "2:13: `f` failed: negative", [&] { map(x, y); });
    x[77] = -2;
    expect_error(LW_ERROR_RUN, "`f` failed: it threw", [&] { map(x, y); });
    x[77] = -3;
    freed_causes = 0;
    {
      const Error error = error_of([&] { map(x, y); });
      EXPECT_THAT(error.what(), HasSubstr("`f` failed: from C"));
      EXPECT_EQ(error.cause(), &freed_causes);
      EXPECT_EQ(freed_causes, 0);
    }
    EXPECT_EQ(freed_causes, 1);
    x[77] = 4;
    map(x, y);
    EXPECT_EQ(y, Integers(100, 8));
  }
}

TEST_P(Callbacks, TheEarliestElementsFailureIsTheCalls) {
  options.add_function("f", twice_or_fail).threads(3).set("force-split", "true");
  Integers x(100, -2);
  x[0] = -1;
  Integers y(100);
  expect_error(LW_ERROR_RUN, "negative", [&] { kernel(kMapThroughScratch).typed<void(In, Out)>()(x, y); });
}

TEST_P(Callbacks, NothingRunsAfterTheFailure) {
  options.add_function("f", twice_or_fail);
  const auto spin = kernel("extern fn f(x: i64) -> i64\nkernel k(x: mut i64[1]) { while f(x[0]) != 1 { x[0] -= 1 } }");
  Integers x{5};
  expect_error(LW_ERROR_RUN, "negative", [&] { spin.typed<void(Out)>()(x); });
  EXPECT_EQ(last_argument, -1);
}

TEST_P(Callbacks, NoIterationAfterAFailingCheckCalls) {
  constexpr std::string_view kBodies[] = {
      "let twice = f(i)\n y[i] = twice + x[x[i]]",
      "y[i] = x[x[i] + (f(i) & 1)]",
      "if x[i] >= 0 { y[i] = f(i) * 3 / (i + 1)\n y[i] += x[x[i]] }",
      "var t = 0\n for j in 0..n / 50 { t += f(i) + x[x[i] + j] }\n y[i] = t",
  };
  options.add_function("f", twice_or_fail).set("force-depth", "1").set("force-lanes", "4");
  Integers x(100, 0);
  x[41] = 100;
  Integers y(100);
  for (const std::string_view body : kBodies) {
    const std::string source = "extern fn f(x: i64) -> i64\nkernel k(x: i64[n], y: out i64[n]) { for i in 0..n {\n";
    const auto map = kernel(source + std::string(body) + "\n} }").typed<void(In, Out)>();
    last_argument = 0;
    expect_error(LW_ERROR_RUN, "100", [&] { map(x, y); });
    // The function is pure, so the last few calls before the failure may be left out.
    EXPECT_GT(last_argument, 30) << body;
    EXPECT_LE(last_argument, 41) << body;
  }
}

TEST_P(Callbacks, NoLoopMovesACallBeforeACheck) {
  constexpr std::string_view kBodies[] = {
      "for i in 0..n { assert(x[i] >= 0) }\n for i in 0..n { y[i] = f(x[n - 1 - i]) }",
      "for j in 0..10 { for i in 0..10 { y[i * 10 + j] = f(x[i * 10 + j]) }\n assert(x[j] > 0) }",
  };
  options.add_function("f", twice_or_fail);
  Integers x(100, 0);
  x[91] = -1;
  Integers y(100);
  for (const std::string_view body : kBodies) {
    const std::string source = "extern fn f(x: i64) -> i64\nkernel k(x: i64[n], y: out i64[n]) {\n";
    const auto map = kernel(source + std::string(body) + "\n}").typed<void(In, Out)>();
    last_argument = 0;
    expect_error(LW_ERROR_RUN, "assertion failed", [&] { map(x, y); });
    EXPECT_EQ(last_argument, 0) << body;
  }
}

/// Asks for polls without a break, and counts those that run on the thread that made it.
class Poller {
 public:
  explicit Poller(int polls_before_cancelling) : limit_(polls_before_cancelling) {
    lw_cancel_set_poll(cancel.get(), poll, this);
    requests_ = std::jthread([this](const std::stop_token& done) {
      for (; !done.stop_requested(); std::this_thread::sleep_for(std::chrono::microseconds(50))) {
        lw_cancel_request_poll(cancel.get());
      }
    });
  }

  Cancel cancel;
  int polls = 0;

 private:
  static void poll(void* user) {
    auto& self = *static_cast<Poller*>(user);
    EXPECT_EQ(std::this_thread::get_id(), self.owner_);
    if (++self.polls == self.limit_) self.cancel.request();
    // Another kernel overwrites the registers of the one that has paused.
    const std::vector<double> ones(500, 1);
    EXPECT_EQ(self.noise_(ones), 500);
  }

  int limit_;
  std::thread::id owner_ = std::this_thread::get_id();
  TypedKernel<double(std::span<const double>)> noise_{
      compile("kernel k(x: f64[n]) -> f64 { return sum(where(x > 0, exp(log(x)), sin(x))) }").kernel("k")};
  std::jthread requests_;
};

TEST_P(Callbacks, PollsLeaveTheResultAlone) {
  const auto total =
      kernel("kernel k(x: f64[n], m: i64) -> f64 { var t = 0.0; for r in 0..m { t += sum(sin(x + t)) }; return t }")
          .typed<double(std::span<const double>, std::int64_t)>();
  std::vector<double> x(5000);
  std::iota(x.begin(), x.end(), 0);
  const double expected = total(x, 10);
  Poller poller(-1);
  while (poller.polls < 50) ASSERT_EQ(total.cancellable(poller.cancel, x, 10), expected);
}

TEST_P(Callbacks, APollMayCancelAnyKernel) {
  for (const int timeout : {0, 1'000'000}) {
    options.timeout_ms(timeout);
    // With threads, the caller either spins too or waits for a worker that does.
    for (const int threads : {1, 3}) {
      options.threads(threads).set("force-split", threads > 1 ? "true" : "false");
      const auto spin = kernel(R"(kernel k(y: mut i64[n]) {
        for i in 0..n { var t = y[i]; while t != 1 { t += 2 }; y[i] = t } })")
                            .typed<void(Out)>();
      for (const int endless : {0, 50, 99}) {
        Integers y(100, -20001);
        y[endless] = 0;
        Poller poller(3);
        expect_error(LW_ERROR_CANCELLED, "cancelled", [&] { spin.cancellable(poller.cancel, y); });
        EXPECT_EQ(poller.polls, 3);
      }
    }
  }
}

TEST_P(Callbacks, VectorLoopsPoll) {
  const std::int64_t zero = 0;
  const View<const std::int64_t> zeros(&zero, {std::int64_t{1} << 47}, {0});
  for (const std::string body :
       {"return max(x)", "var t = 0; for i in 0..n { t ^= i * i }; return t",
        "for i in 0..n { if x[i] > i { return i } }; return 0",
        "var t = 0; for i in 0..n { var v = i; while v != -1 { v += 2; t ^= v } }; return t"}) {
    const auto endless =
        kernel("kernel k(x: i64[n]) -> i64 { " + body + " }").typed<std::int64_t(View<const std::int64_t>)>();
    Poller poller(5);
    expect_error(LW_ERROR_CANCELLED, "cancelled", [&] { endless.cancellable(poller.cancel, zeros); });
    EXPECT_EQ(poller.polls, 5) << body;
  }
}

LW_ON_EVERY_TARGET(Callbacks);

}  // namespace
}  // namespace lanewise::testing
