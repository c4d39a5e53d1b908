// Prepared calls, from their very first run on a thread, do nothing that could block.

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <mutex>

#include "runtime/long_programs.h"
#include "runtime/tracer.h"

namespace lanewise::testing {
namespace {

class RealTime : public ::testing::Test {
 protected:
  void SetUp() override {
    if (host_target() == "interp") GTEST_SKIP() << "this CPU runs no machine code";
    if (!can_trace()) GTEST_SKIP() << "a sanitizer allocates and locks by itself";
    // This program, unlike the library, binds each function on its first call.
    lw_prepared_run(nullptr, nullptr);
    lw_prepared_call(nullptr, nullptr, 0, nullptr, 0);
  }

  template <class Signature>
  TypedKernel<Signature> typed(std::string_view source) const {
    return compile(source, options).kernels().at(0).typed<Signature>();
  }

  /// Calls twice, since a typed call takes `lw_prepared_call` for new shapes and then `lw_prepared_run`, and once more,
  /// since the first of those ties the arrays.
  template <class Call>
  static void expect_quiet(lw_status expected, Call call) {
    lw_status statuses[3] = {-1, -1, -1};
    const Trace seen = trace([&] {
      for (lw_status& status : statuses) status = call().status;
    });
    EXPECT_EQ(seen, Trace{});
    EXPECT_THAT(statuses, ::testing::Each(expected));
  }

  Options options;
};

TEST_F(RealTime, TheCountersFire) {
  std::mutex mutex;
  EXPECT_GE(trace([] { const Integers list(5); }).allocations, 2);
  EXPECT_EQ(trace([&] { const std::lock_guard lock(mutex); }).locks, 1);
  EXPECT_EQ(trace([] { getppid(); }).system_calls, 1);

  // An ordinary call does all of these.
  const auto total = typed<std::int64_t(In)>("kernel k(x: i64[n]) -> i64 { return x[n] }");
  const Integers x(4);
  EXPECT_GT(trace([&] { error_of([&] { total(x); }); }).allocations, 0);
  options.timeout_ms(1000);
  const auto timed = typed<std::int64_t(In)>("kernel k(x: i64[n]) -> i64 { return n }");
  timed(x);
  const Trace seen = trace([&] { timed(x); });
  EXPECT_GT(seen.locks, 0);
  EXPECT_GT(seen.loader_steps, 0);
}

TEST_F(RealTime, NewAddressesLengthsAndScalars) {
  auto scale = typed<std::int64_t(std::int64_t, In, Out)>(
                   "kernel k(a: i64, x: i64[n], y: out i64[n]) -> i64 { y = a * x; return sum(y) }")
                   .prepare(0, Integers(64), {nullptr, {64}});
  Integers x(64, 1);
  Integers y(64);
  scale.prepare_also(0, x, x);
  for (const std::size_t length : {64, 7, 1, 0}) {
    expect_quiet(LW_OK, [&] { return scale(3, In(x).first(length), Out(y).first(length)); });
    expect_quiet(LW_OK, [&] { return scale(1, In(y).last(length), Out(y).last(length)); });
  }
  EXPECT_EQ(y, Integers(64, 3));
}

TEST_F(RealTime, AnotherFloatMode) {
  const std::vector<double> x{7, 8};
  auto rest = typed<double(std::span<const double>)>("kernel k(x: f64[n]) -> f64 { return sum(x % 3) }").prepare(x);
  std::fesetround(FE_UPWARD);  // A new thread inherits it.
  expect_quiet(LW_OK, [&] { return rest(x); });
  std::fesetround(FE_TONEAREST);
}

TEST_F(RealTime, Failures) {
  Cancel cancel;
  Integers x(8, 1);
  Integers y(8);
  auto run = typed<void(std::int64_t, In, Out)>(R"(kernel k(at: i64, x: i64[n], y: mut i64[n]) {
    assert(at != 2, "not that one")
    var t: i64[x[0]]
    t[0] = x[at] / x[1]
    y[0] = sum(t)
  })")
                 .prepare(0, x, y, {.scratch_bytes = 800, .cancel = &cancel});
  const auto expect_failure = [&](lw_error_kind kind, const char* text, std::int64_t at, In from, Out to) {
    ASSERT_TRUE(run(0, Integers(8, 1), y));
    expect_quiet(kind, [&] { return run(at, from, to); });
    EXPECT_THAT(run.take_error().value().what(), HasSubstr(text));
  };
  expect_failure(LW_ERROR_RUN, "index 8", 8, x, y);
  expect_failure(LW_ERROR_RUN, "not that one", 2, x, y);
  expect_failure(LW_ERROR_RUN, "zero", 0, Integers{1, 0, 0, 0, 0, 0, 0, 0}, y);
  expect_failure(LW_ERROR_MEMORY, "800 `scratch_bytes`", 0, Integers(8, 1000), y);
  expect_failure(LW_ERROR_ARGUMENT, "`y`", 0, In(x).first(3), y);
  expect_failure(LW_ERROR_ARGUMENT, "at most 8", 0, Integers(9), y);
  expect_failure(LW_ERROR_ARGUMENT, "overlaps `x`", 0, y, y);
  expect_failure(LW_ERROR_ARGUMENT, "NULL data", 0, x, Out(static_cast<std::int64_t*>(nullptr), 8));
  cancel.request();
  expect_quiet(LW_ERROR_CANCELLED, [&] { return run(0, x, y); });
}

TEST_F(RealTime, CancelledInALoop) {
  static Cancel cancel;
  cancel.reset();
  options.add_function(
      "stop", +[](std::int64_t x) {
        cancel.request();
        return x;
      });
  auto spin = typed<void()>("extern fn stop(x: i64) -> i64\nkernel k() { var t = stop(0)\nwhile t != 1 { t += 2 } }")
                  .prepare({.cancel = &cancel});
  expect_quiet(LW_ERROR_CANCELLED, [&] { return spin(); });
  EXPECT_EQ(spin.take_error().value().line(), 3);
}

TEST_F(RealTime, ShortSizesAndGuardsThatChange) {
  const Integers x(600, 1);
  Integers y(512);
  auto windows = typed<void(std::int64_t, In, Out)>(R"(kernel k(taps: i64, x: i64[m], y: out i64[n]) {
    for i in 0..n { y[i] = 0; for t in 0..taps { y[i] += x[i + t] } }
  })")
                     .prepare(3, x, y);
  for (const std::int64_t taps : {3, 2}) expect_quiet(LW_OK, [&] { return windows(taps, x, y); });
  EXPECT_EQ(y, Integers(512, 2));

  auto add = typed<void(In, In, Out)>("kernel k(a: i64[m], b: i64[k], y: out i64[n]) { y = a + b }").prepare(x, x, y);
  expect_quiet(LW_OK, [&] { return add(In(x).first(9), In(x).first(9), Out(y).first(9)); });
  expect_quiet(LW_OK, [&] { return add(In(x).first(9), In(x).first(1), Out(y).first(9)); });
}

TEST_F(RealTime, ThreadsAndChunks) {
  options.threads(3).set("force-split", "true");
  const std::vector<float> x(300, 1);
  for (const std::string kind : {"kernel", "fast kernel"}) {
    auto total = typed<float(std::span<const float>)>(kind + R"( k(x: f32[n]) -> f32 {
      var t: f32 = 0
      for i in 0..n { assert(x[i] > 0); t += x[i] }
      return t
    })")
                     .prepare(x);
    expect_quiet(LW_OK, [&] { return total(x); });
    EXPECT_EQ(total(x).value, 300);
    const std::vector<float> zeros(300);
    expect_quiet(LW_ERROR_RUN, [&] { return total(zeros); });
  }
}

TEST_F(RealTime, Tiles) {
  using Matrix = View<float, 2>;
  constexpr std::int64_t kSide = 20;
  std::vector<float> a(kSide * kSide, 1);
  std::vector<float> c(a.size());
  const Matrix from(a.data(), {kSide, kSide});
  const Matrix to(c.data(), {kSide, kSide});
  options.set("force-tiles", "8").set("force-split", "true");
  for (const std::string kind : {"kernel", "fast kernel"}) {
    auto square =
        typed<void(Matrix, Matrix)>(kind + " k(a: f32[n, n], c: out f32[n, n]) { c = a @ a }").prepare(from, to);
    std::ranges::fill(c, 0);
    expect_quiet(LW_OK, [&] { return square(from, to); });
    EXPECT_EQ(c, std::vector<float>(a.size(), kSide));
  }
}

TEST_F(RealTime, ALargeFrameAndAHostFunction) {
  constexpr int kProducts = 9000;  // All are live at once.
  options.target("scalar").add_function(
      "f", +[](std::int64_t x) { return x; });
  const Integers x{2};
  auto run = typed<std::int64_t(In)>("extern fn f(x: i64) -> i64\nkernel k(x: i64[n]) -> i64 {\n" +
                                     numbered("let p# = x[0] * x[0] ^ #\n", kProducts) + "var t = f(x[0])\n" +
                                     numbered("t = t * 3 + p#\n", kProducts) + "return t }")
                 .prepare(x);
  lw_status status = -1;
  EXPECT_EQ(trace([&] { status = run(x).status; }), Trace{});
  EXPECT_EQ(status, LW_OK);
}

TEST_F(RealTime, ScratchPagesAreResident) {
  constexpr std::size_t kPages = 400;
  const Integers x(kPages * 512, 1);
  auto run =
      typed<std::int64_t(In)>("kernel k(x: i64[n]) -> i64 { var t: i64[n]; t[x[0]] = 5; return t[x[1]] }").prepare(x);
  const auto faults = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
  };
  const long before = faults();
  EXPECT_EQ(run(x).value, 5);
  // The library's own code may still be paged in.
  EXPECT_LT(faults() - before, kPages / 10);
}

}  // namespace
}  // namespace lanewise::testing
