// What prepared calls run, and what they refuse.

#include <atomic>
#include <cfenv>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

using Strided = View<std::int64_t>;
using Matrix = View<std::int64_t, 2>;

constexpr const char* kScaleAndSum = "kernel k(a: i64, x: i64[n], y: mut i64[n]) -> i64 { y = a * x; return sum(y) }";

class PreparedCalls : public OnTarget {
 protected:
  template <class Handle>
  static void expect_failure(Handle& handle, lw_status status, lw_error_kind kind, const std::string& text) {
    EXPECT_EQ(status, kind) << text;
    const std::optional<Error> error = handle.take_error();
    ASSERT_TRUE(error) << text;
    EXPECT_EQ(error->kind(), kind);
    EXPECT_THAT(error->what(), HasSubstr(text));
  }
};

TEST_P(PreparedCalls, RunOnNewDataOfAnySmallerLength) {
  auto scale =
      kernel(kScaleAndSum).typed<std::int64_t(std::int64_t, In, Out)>().prepare(0, Integers(70), {nullptr, {70}});
  for (std::int64_t length = 70; length >= 0; --length) {
    for (std::int64_t a = 1; a < 4; ++a) {
      Integers y(length + 1, -1);
      EXPECT_EQ(scale(a, Integers(length, 2), Out(y).first(length)).value, 2 * a * length);
      EXPECT_EQ(y.back(), -1);
    }
  }
  EXPECT_FALSE(scale.take_error());
}

TEST_P(PreparedCalls, RunKeepsTheLastShapesUnlessTheyWereRefused) {
  std::int64_t a = 3;
  std::int64_t total = 0;
  Integers x(9, 1);
  Integers y(9);
  const auto args_of = [&](const std::int64_t& length) {
    return std::array<lw_value, 3>{{value_of(a), {x.data(), LW_I64, 1, &length}, {y.data(), LW_I64, 1, &length}}};
  };
  Prepared scale = kernel(kScaleAndSum).prepare(args_of(8));
  const std::array results{value_of(total)};
  void* const data[] = {&a, x.data(), y.data(), &total};
  EXPECT_EQ(scale.run(data), LW_OK);
  EXPECT_EQ(total, 24);
  EXPECT_EQ(scale.call(args_of(2), results), LW_OK);
  a = 5;
  EXPECT_EQ(scale.run(data), LW_OK);
  EXPECT_EQ(total, 10);
  expect_failure(scale, scale.call(args_of(9), results), LW_ERROR_ARGUMENT,
                 "`x: i64[n]` has a dimension of 9, but the call was prepared for at most 8");
  expect_failure(scale, scale.run(data), LW_ERROR_USAGE, "no shapes");
  EXPECT_THAT(y, ElementsAre(5, 5, 3, 3, 3, 3, 3, 3, 0));
}

TEST_P(PreparedCalls, RefuseWrongAddresses) {
  std::int64_t a = 3;
  std::int64_t total = 0;
  Integers memory(12, 1);
  const Strided x(&memory[0], {4});
  const Strided y(&memory[4], {4});
  Prepared scale = kernel(kScaleAndSum).prepare(std::array{value_of(a), value_of(x), value_of(y)});
  const auto run = [&](void* scalar, void* from, void* to, void* result) {
    void* const right[] = {&a, x.data(), y.data(), &total};
    EXPECT_EQ(scale.run(right), LW_OK);
    void* const data[] = {scalar, from, to, result};
    return scale.run(data);
  };
  const lw_error_kind kind = LW_ERROR_ARGUMENT;
  expect_failure(scale, run(nullptr, x.data(), y.data(), &total), kind, "`a: i64` has NULL data");
  expect_failure(scale, run(&a, nullptr, y.data(), &total), kind, "`x: i64[n]` has NULL data");
  expect_failure(scale, run(&a, x.data(), nullptr, &total), kind, "`y: mut i64[n]` has NULL data");
  expect_failure(scale, run(&a, x.data(), y.data(), nullptr), kind, "needs a scalar of i64, not NULL data");
  expect_failure(scale, run(&a, x.data(), reinterpret_cast<char*>(y.data()) + 4, &total), kind, "not aligned");
  for (const int start : {1, 4, 7})
    expect_failure(scale, run(&a, &memory[start], y.data(), &total), kind, "overlaps `x`");
  expect_failure(scale, scale.run(nullptr), LW_ERROR_USAGE, "NULL");
  EXPECT_EQ(run(&a, &memory[8], y.data(), &total), LW_OK);
  EXPECT_THAT(memory, ElementsAre(1, 1, 1, 1, 3, 3, 3, 3, 1, 1, 1, 1));
}

TEST_P(PreparedCalls, RefuseWrongValuesInTheWordsOfAnOrdinaryCall) {
  const Kernel k = kernel(kScaleAndSum);
  std::int64_t total = 0;
  Integers x(3);
  const std::int64_t numbers[] = {3, -1};
  const lw_value array{x.data(), LW_I64, 1, numbers};
  const std::vector<lw_value> right{value_of(numbers[0]), array, array};
  Prepared scale = k.prepare(right);
  for (const lw_value& wrong : {lw_value{x.data(), LW_F64, 1, numbers}, lw_value{x.data(), LW_I64, 1},
                                lw_value{x.data(), LW_I64, 1, &numbers[1]}, value_of(total)}) {
    const std::array args{right[0], wrong, right[2]};
    const Error expected = error_of([&] { k.call(args, std::array{value_of(total)}); });
    expect_failure(scale, scale.call(args, std::array{value_of(total)}), expected.kind(), expected.what());
    expect_error(expected.kind(), expected.what(), [&] { k.prepare(args); });
  }
  expect_failure(scale, scale.call(right), LW_ERROR_ARGUMENT, "needs 1 result, not 0");
  expect_failure(scale, scale.call({}), LW_ERROR_ARGUMENT, "needs 3 arguments, not 0");
}

TEST_P(PreparedCalls, InPlaceStaysInPlaceUntilAnExampleIsAdded) {
  Integers x(6, 1);
  Integers y(6);
  auto scale = kernel(kScaleAndSum).typed<std::int64_t(std::int64_t, In, Out)>().prepare(0, y, y);
  for (const std::size_t length : {0, 1, 6, 6, 6}) EXPECT_TRUE(scale(2, In(x).first(length), Out(x).first(length)));
  expect_failure(scale, scale(2, x, y).status, LW_ERROR_ARGUMENT, "is not the same array as `x`");
  expect_failure(scale, scale(2, In(x).first(5), Out(x).last(5)).status, LW_ERROR_ARGUMENT, "not the same array");
  scale.prepare_also(0, x, y);
  EXPECT_TRUE(scale(2, x, y));
  EXPECT_THAT(y, ElementsAre(32, 16, 16, 16, 16, 16));
}

TEST_P(PreparedCalls, StridesMayChangeWhereTheCodeReadsThem) {
  Integers x(12);
  std::iota(x.begin(), x.end(), 0);
  const auto total = kernel("kernel k(x: i64[h, w]) -> i64 { return sum(x) }").typed<std::int64_t(Matrix)>();
  auto dense = total.prepare({x.data(), {3, 4}});
  EXPECT_EQ(dense({x.data(), {2, 3}}).value, 15);
  expect_failure(dense, dense({x.data(), {2, 3}, {4, 1}}).status, LW_ERROR_ARGUMENT, "has strides that");
  expect_failure(dense, dense(Matrix(x.data(), {2, 2}).transposed()).status, LW_ERROR_ARGUMENT, "has strides that");
  auto rows = total.prepare({x.data(), {2, 4}, {5, 1}});
  EXPECT_EQ(rows({x.data(), {2, 3}, {4, 1}}).value, 18);
  EXPECT_EQ(rows({x.data(), {2, 3}}).value, 15);
  expect_failure(rows, rows({x.data(), {2, 3}, {6, 2}}).status, LW_ERROR_ARGUMENT, "has strides that");
}

/// Moves three short arrays about in one buffer. Whatever is not refused must give what an ordinary call does.
void compare_on_random_moves(const Kernel& kernel, unsigned seed) {
  std::mt19937 random(seed);
  const auto pick = [&](int low, int high) { return std::uniform_int_distribution<std::int64_t>(low, high)(random); };
  const auto ordinary = kernel.typed<void(Strided, Strided, Strided)>();
  const std::int64_t stride = seed % 3 == 0 ? pick(0, 1) * 5 - 2 : 1;
  std::int64_t length = 10;
  std::array<std::int64_t, 3> starts{30, seed % 4 == 1 ? 30 : pick(30, 90), pick(30, 90)};
  const auto on = [&](Integers& memory, const auto& call) {
    const auto view = [&](int k) { return Strided(&memory[starts[k]], {length}, {stride}); };
    return call(view(0), view(1), view(2));
  };
  Integers actual(200);
  auto prepared = on(actual, [&](auto... views) { return ordinary.prepare(views...); });
  const std::array<std::int64_t, 3> first_starts = starts;
  int accepted = 0;
  for (int round = 0; round < 300; ++round) {
    if (pick(0, 2) == 0) starts = first_starts;
    if (pick(0, 3) != 0) starts[pick(0, 2)] = pick(30, 90);
    if (pick(0, 19) == 0) length = pick(0, 10);
    std::iota(actual.begin(), actual.end(), round);
    Integers expected = actual;
    if (on(actual, [&](auto... views) { return prepared(views...); })) {
      on(expected, ordinary);
      ++accepted;
    } else {
      ASSERT_NE(starts, first_starts) << prepared.take_error()->what();
    }
    ASSERT_EQ(actual, expected) << "seed " << seed << ", round " << round;
  }
  EXPECT_GT(accepted, 10);
}

TEST_P(PreparedCalls, NoMoveOfTheArraysRunsWrongly) {
  for (const std::string mode : {"", "mut"}) {
    const Kernel k = kernel("kernel k(a: " + mode + " i64[n], b: i64[n], c: mut i64[n]) { for i in 0..n {" +
                            "c[i] = a[i] + 3 * b[i]\n" + (mode.empty() ? "" : "a[i] -= b[i]") + "} }");
    for (unsigned seed = 0; seed < 24; ++seed) compare_on_random_moves(k, seed);
  }
}

TEST_P(PreparedCalls, FailuresAreThoseOfAnOrdinaryCall) {
  const auto run = kernel(R"(kernel k(at: i64, x: i64[n], y: mut i64[m]) {
    assert(at != 1, "not that one")
    y[at] = 1
    y += x
  })")
                       .typed<void(std::int64_t, In, Out)>();
  Integers x(4);
  Integers y(4);
  auto prepared = run.prepare(0, x, y);
  for (const std::int64_t at : {0, 1, 4}) {
    const Error expected = error_of([&] { run(at, In(x).first(3), y); });
    const lw_status status = prepared(at, In(x).first(3), y).status;
    EXPECT_TRUE(prepared(0, x, y));
    EXPECT_FALSE(prepared(-5, x, y));
    expect_failure(prepared, status, expected.kind(), expected.what());
    EXPECT_FALSE(prepared.take_error());
  }
}

TEST_P(PreparedCalls, AnotherThreadMayTakeErrors) {
  const Integers x(4);
  auto get = kernel("kernel k(at: i64, x: i64[n]) -> i64 { return x[at] }")
                 .typed<std::int64_t(std::int64_t, In)>()
                 .prepare(0, x);
  const std::jthread failing([&](const std::stop_token& done) {
    for (std::int64_t round = 0; !done.stop_requested(); ++round) EXPECT_FALSE(get(100 + round % 100, x));
  });
  for (int taken = 0; taken < 20; std::this_thread::yield()) {
    const std::optional<Error> error = get.take_error();
    if (!error) continue;
    EXPECT_THAT(error->what(), ::testing::ContainsRegex("index 1[0-9][0-9] "));
    ++taken;
  }
}

TEST_P(PreparedCalls, ScratchFollowsFromTheExample) {
  const auto reverse =
      kernel("kernel k(extra: i64, x: mut i64[n]) { var t: i64[n + extra]; t[:n] = x; x = t[n - 1::-1] + t[0] }")
          .typed<void(std::int64_t, Out)>();
  Integers x(5000, 1);
  auto prepared = reverse.prepare(10, x);
  for (int round = 0; round < 3; ++round) EXPECT_TRUE(prepared(10, x));
  EXPECT_EQ(x, Integers(5000, 8));
  expect_failure(prepared, prepared(100'000, x).status, LW_ERROR_MEMORY, "`scratch_bytes`");
  EXPECT_TRUE(prepared(0, x));
}

TEST_P(PreparedCalls, ScratchOfABroadcastFollowsFromTheExample) {
  const auto run = kernel(R"(kernel k(x: i64[n], y: i64[m]) -> i64 {
    var t = x + y
    t[0] = 0
    var u = t[:, None] * t[None, 1:]
    return sum(u) + u[-1, -1]
  })")
                       .typed<std::int64_t(In, In)>();
  auto prepared = run.prepare(Integers(300), Integers(300));
  EXPECT_EQ(prepared(Integers(300, 1), Integers(300, 2)).value, 9 * 299 * 299 + 9);
  EXPECT_EQ(prepared(Integers(300, 1), Integers(1, 2)).value, 9 * 299 * 299 + 9);
  EXPECT_EQ(prepared(Integers(1, 1), Integers(5, 1)).value, 4 * 4 * 4 + 4);
}

TEST_P(PreparedCalls, ScratchOfANegativeLengthIsNotReserved) {
  const auto guarded = kernel(R"(kernel k(x: i64[n]) -> i64 {
    if n < 5 { return -1 }
    var pairs: u8[n - 5, 2]
    pairs[x[0], 1] = 7
    return i64(max(pairs))
  })")
                           .typed<std::int64_t(In)>();
  auto prepared = guarded.prepare(Integers(2));
  EXPECT_EQ(prepared(Integers(2)).value, -1);
}

TEST_P(PreparedCalls, ScratchOnAPathNotTakenCanBeOverruled) {
  const auto small_only = kernel(R"(kernel k(x: i64[n]) -> i64 {
    if n > 50 { return -1 }
    var cube: i64[n, n, n]
    cube[x[0], 1, 2] = 7
    return sum(cube)
  })")
                              .typed<std::int64_t(In)>();
  const Integers x(32'000);
  expect_error(LW_ERROR_MEMORY, "`scratch_bytes`", [&] { small_only.prepare(x); });
  auto prepared = small_only.prepare(x, {.scratch_bytes = 1'000'000});
  EXPECT_EQ(prepared(x).value, -1);
  EXPECT_EQ(prepared(Integers(50)).value, 7);
}

TEST_P(PreparedCalls, ScratchThatDependsOnDataMustBeGiven) {
  const char* source = "kernel k(x: i64[n]) -> i64 {\n var t: i64[x[0]]\n t[x[1]] += 7\n return sum(t) }";
  const auto run = kernel(source).typed<std::int64_t(In)>();
  expect_error(LW_ERROR_USAGE, "line 2 needs a scratch array", [&] { run.prepare(Integers(2)); });
  expect_error(LW_ERROR_MEMORY, "refuses", [&] { run.prepare(Integers(2), {.scratch_bytes = SIZE_MAX}); });
  auto prepared = run.prepare(Integers(2), {.scratch_bytes = 8000});
  for (int round = 0; round < 3; ++round) EXPECT_EQ(prepared(Integers{1000, 5}).value, 7);
  expect_failure(prepared, prepared(Integers{1100, 5}).status, LW_ERROR_MEMORY, "8000 `scratch_bytes`");

  options.set("scratch-limit", "800");
  auto limited = kernel(source).typed<std::int64_t(In)>().prepare(Integers(2), {.scratch_bytes = 8000});
  EXPECT_TRUE(limited(Integers{100, 5}));
  expect_failure(limited, limited(Integers{101, 5}).status, LW_ERROR_MEMORY, "`scratch-limit` is 800");
}

TEST_P(PreparedCalls, AFastKernelGivesTheBitsOfAnOrdinaryCall) {
  using Floats = std::span<const float>;
  std::vector<float> x(3'000'000);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::sin(static_cast<float>(i));
  options.threads(2);
  const auto dot = kernel(R"(fast kernel k(x: f32[n], y: mut f32[n]) -> f32 {
    var t: f32 = 0
    for i in 0..n { t += x[i] * y[i] + 0.1 }
    return t
  })")
                       .typed<float(Floats, std::span<float>)>();
  auto prepared = dot.prepare(x, x);
  for (const std::size_t length : {x.size(), std::size_t{1000}, std::size_t{1}, std::size_t{0}}) {
    const std::span<float> part = std::span(x).last(length);
    const PreparedResult<float> outcome = prepared(part, part);
    ASSERT_TRUE(outcome) << prepared.take_error()->what();
    EXPECT_EQ(outcome.value, dot(part, part)) << length;
  }
}

TEST_P(PreparedCalls, OnlyAFastKernelRefusesAnotherShortSize) {
  const Integers x(1100, 1);
  Integers y(1000);
  for (const std::string kind : {"kernel", "fast kernel"}) {
    auto windows = kernel(kind + R"( k(taps: i64, x: i64[m], y: out i64[n]) {
      for i in 0..n { y[i] = 0; for t in 0..taps { y[i] += x[i + t] } }
    })")
                       .typed<void(std::int64_t, In, Out)>()
                       .prepare(3, x, y);
    for (const std::int64_t taps : {3, 3, 3, 21, 21, 3, 3}) {
      EXPECT_TRUE(windows(taps, x, y));
      EXPECT_EQ(y, Integers(1000, taps));
    }
    if (kind == "fast kernel") {
      expect_failure(windows, windows(4, x, y).status, LW_ERROR_ARGUMENT, "a variant that was not prepared");
      windows.prepare_also(4, x, y);
    }
    EXPECT_TRUE(windows(4, x, y));
    EXPECT_EQ(y, Integers(1000, 4));
  }
}

TEST_P(PreparedCalls, ASizeOfOneStillStretches) {
  const Integers x{1, 2, 3};
  Integers y(3);
  auto add =
      kernel("kernel k(a: i64[m], b: i64[k], y: out i64[n]) { y = a + b }").typed<void(In, In, Out)>().prepare(x, x, y);
  EXPECT_TRUE(add(x, In(x).last(1), y));
  EXPECT_THAT(y, ElementsAre(4, 5, 6));
}

TEST_P(PreparedCalls, GenericAndSpecialisedKernels) {
  const Kernel generic = kernel("kernel k<T>(a: T, x: T[n]) -> (T, i64) { return a * max(x), n }");
  const std::vector<float> x{1, 4};
  const float two = 2;
  const View<const float> view(x);
  Prepared untyped = generic.prepare(std::array{value_of(two), value_of(view)});
  float most = 0;
  std::int64_t length = 0;
  EXPECT_EQ(untyped.call(std::array{value_of(two), value_of(view)}, std::array{value_of(most), value_of(length)}),
            LW_OK);
  EXPECT_EQ(most, 8);

  auto twice = generic.instantiate(std::array<std::int32_t, 1>{LW_F32})
                   .specialize({{"a", two}})
                   .typed<std::tuple<float, std::int64_t>(float, View<const float>)>()
                   .prepare(2, x);
  for (int round = 0; round < 3; ++round) EXPECT_EQ(twice(2, x).value, std::make_tuple(8.0F, 2));
  expect_failure(twice, twice(3, x).status, LW_ERROR_ARGUMENT, "specialised for");
}

TEST_P(PreparedCalls, AHostFunctionMayFail) {
  options.add_function(
      "f", +[](std::int64_t x) {
        if (x == 1) lw_fail_call("one", nullptr, nullptr);
        if (x == 2) throw std::runtime_error("two");
        return x;
      });
  auto run = kernel("extern fn f(x: i64) -> i64\nkernel k(x: i64) -> i64 { return f(x) }")
                 .typed<std::int64_t(std::int64_t)>()
                 .prepare(0);
  std::thread([&] {
    expect_failure(run, run(1).status, LW_ERROR_RUN, "`f` failed: one");
    expect_failure(run, run(2).status, LW_ERROR_RUN, "`f` failed: two");
    EXPECT_EQ(run(3).value, 3);
  }).join();
}

TEST_P(PreparedCalls, IgnoreTheFloatingPointMode) {
  auto third = kernel("kernel k(x: f32) -> f32 { return x / 3 }").typed<float(float)>().prepare(0);
  for (int round = 0; round < 3; ++round) {
    std::fesetround(FE_DOWNWARD);
    const float value = third(1).value;
    const int mode_after = std::fegetround();
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(value, 1.0F / 3);
    EXPECT_EQ(mode_after, FE_DOWNWARD);
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, PreparedCalls, ::testing::Values("scalar", "avx2", "avx512"),
                         [](const auto& each) { return each.param; });

TEST(Preparing, RefusesWhatCannotKeepThePromise) {
  const auto prepare = [](const Options& options) { compile("kernel k() {}", options).kernel("k").prepare({}); };
  expect_error(LW_ERROR_TARGET, "interpreter", [&] { prepare(Options().target("interp")); });
  expect_error(LW_ERROR_USAGE, "`timeout-ms`", [&] { prepare(Options().timeout_ms(5)); });
  lw_prepared* prepared = nullptr;
  expect_error(LW_ERROR_USAGE, "the kernel is NULL",
               [&] { throw_if(lw_prepare(nullptr, nullptr, 0, nullptr, &prepared)); });
  EXPECT_EQ(lw_prepared_run(prepared, nullptr), LW_ERROR_USAGE);
}

}  // namespace
}  // namespace lanewise::testing
