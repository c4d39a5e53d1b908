#include <algorithm>
#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

using Matrix = View<std::int64_t, 2>;

constexpr const char* kCombine = R"(kernel k(a: i64[h, w], b: i64[h, w], c: mut i64[h, w]) {
  for i in 0..h { for j in 0..w { c[i, j] += 3 * a[i, j] - b[i, j] } }
})";

std::int64_t& at(const Matrix& m, std::int64_t i, std::int64_t j) {
  return m.data()[i * m.strides()[0] + j * m.strides()[1]];
}

/// Runs `kCombine` on views with random strides into one buffer, beside the same loops in C++.
void compare_on_random_views(const Kernel& kernel, unsigned seed, int rounds) {
  std::mt19937 random(seed);
  const auto pick = [&](int low, int high) { return std::uniform_int_distribution<std::int64_t>(low, high)(random); };
  const auto combine = kernel.typed<void(Matrix, Matrix, Matrix)>();
  for (int round = 0; round < rounds; ++round) {
    Integers actual(2000);
    std::iota(actual.begin(), actual.end(), 0);
    Integers expected = actual;
    const Matrix::Extents shape{pick(0, 3), pick(0, 20)};
    std::vector<Matrix> views;
    for (int i = 0; i < 3; ++i) {
      const Matrix::Extents strides =
          pick(0, 2) == 0 ? Matrix::Extents{shape[1], 1} : Matrix::Extents{pick(-40, 40), pick(-2, 2)};
      const Matrix fresh(&actual[500 * pick(1, 3) + pick(-2, 2)], shape, strides);
      views.push_back(i > 0 && pick(0, 4) == 0 ? views[0] : fresh);
    }

    std::set<const std::int64_t*> written;
    const auto twin = [&](int view, int i, int j) -> auto& { return expected[&at(views[view], i, j) - actual.data()]; };
    for (int i = 0; i < shape[0]; ++i) {
      for (int j = 0; j < shape[1]; ++j) {
        written.insert(&twin(2, i, j));
        const auto bits = [&](int view) { return static_cast<std::uint64_t>(twin(view, i, j)); };
        twin(2, i, j) = static_cast<std::int64_t>(bits(2) + 3 * bits(0) - bits(1));
      }
    }
    const auto call = [&] { combine(views[0], views[1], views[2]); };
    if (std::ssize(written) != shape[0] * shape[1]) {
      expect_error(LW_ERROR_ARGUMENT, "its own elements overlap", call);
    } else {
      call();
      ASSERT_EQ(actual, expected) << "round " << round;
    }
  }
}

class Arguments : public OnTarget {};

TEST_P(Arguments, AnyStridesAndOverlapGiveTheSequentialResult) { compare_on_random_views(kernel(kCombine), 1, 1500); }

TEST_P(Arguments, ThreadsMayRaceToCompileVariants) {
  const Kernel shared = check(kCombine, options).kernel("k");
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 4; ++seed) threads.emplace_back([=] { compare_on_random_views(shared, seed, 40); });
}

TEST_P(Arguments, OverlapIsByBytes) {
  const auto spread = kernel("kernel k(a: u8[n], b: mut u16[n]) { for i in 0..n { b[i] = u16(a[i]) + 0x300 } }")
                          .typed<void(View<const std::uint8_t>, std::span<std::uint16_t>)>();
  std::vector<std::uint16_t> words(64, 0x0201);
  spread({reinterpret_cast<const std::uint8_t*>(words.data()), {64}}, words);
  // An odd element reads a high byte, which is 3 by then, and an even one the low byte of the element half as far
  // along.
  std::vector<std::uint16_t> expected(64, 0x303);
  expected[0] = 0x301;
  EXPECT_EQ(words, expected);
}

TEST_P(Arguments, WrongOnesAreNamed) {
  const Kernel k = kernel("kernel k(a: i64, x: i64[n], y: mut i64[n]) -> i64 { y = a * x; return n }");
  std::int64_t a = 2;
  std::int64_t result = 0;
  Integers x{1, 2, 3};
  Integers y(3);
  const std::int64_t numbers[] = {3, 2, -1, 0, std::int64_t{1} << 49, INT64_MIN};
  const struct {
    const char* text;
    std::function<void(std::vector<lw_value>&, std::vector<lw_value>&)> spoil;
  } cases[] = {
      {"needs 3 arguments, not 2", [](auto& args, auto&) { args.pop_back(); }},
      {"needs 1 result, not 0", [](auto&, auto& results) { results.clear(); }},
      {"needs a scalar of i64, not a scalar of u8", [](auto&, auto& results) { results[0].type = LW_U8; }},
      {"`a: i64` is a scalar of f64", [](auto& args, auto&) { args[0].type = LW_F64; }},
      {"unknown type 99", [](auto& args, auto&) { args[0].type = 99; }},
      {"`a: i64` has NULL data", [](auto& args, auto&) { args[0].data = nullptr; }},
      {"`x: i64[n]` is an array of i64 with rank 2", [](auto& args, auto&) { args[1].rank = 2; }},
      {"NULL shape", [](auto& args, auto&) { args[1].shape = nullptr; }},
      {"`x: i64[n]` has NULL data", [](auto& args, auto&) { args[1].data = nullptr; }},
      {"not aligned", [](auto& args, auto&) { args[1].data = static_cast<char*>(args[1].data) + 4; }},
      {"`y`", [&](auto& args, auto&) { args[2].shape = &numbers[1]; }},
      {"negative dimension, -1", [&](auto& args, auto&) { args[1].shape = &numbers[2]; }},
      {"its own elements overlap", [&](auto& args, auto&) { args[2].strides = &numbers[3]; }},
      {"limit of 2^48", [&](auto& args, auto&) { args[1].shape = &numbers[4]; }},
      {"limit of 2^48", [&](auto& args, auto&) { args[1].strides = &numbers[4]; }},
      {"limit of 2^48", [&](auto& args, auto&) { args[1].strides = &numbers[5]; }},
  };
  for (const auto& each : cases) {
    std::vector<lw_value> args{value_of(a), {x.data(), LW_I64, 1, numbers}, {y.data(), LW_I64, 1, numbers}};
    std::vector<lw_value> results{value_of(result)};
    each.spoil(args, results);
    expect_error(LW_ERROR_ARGUMENT, each.text, [&] { k.call(args, results); });
  }
  EXPECT_THAT(y, ElementsAre(0, 0, 0));

  const lw_value empty{reinterpret_cast<char*>(&a) + 1, LW_I64, 1, &numbers[3], &numbers[5]};
  result = -1;
  k.call(std::array{value_of(a), empty, empty}, std::array{value_of(result)});
  EXPECT_EQ(result, 0);
}

TEST_P(Arguments, NarrowScalarsKeepToTheirBytes) {
  const Kernel k = kernel("kernel k(a: i8, b: bool) -> (i8, bool) { return a < 0 ? a - 1 : 0, b }");
  std::int8_t bytes[] = {-5, 2, 9, 9, 9, 9};
  k.call(std::array<lw_value, 2>{{{&bytes[0], LW_I8}, {&bytes[1], LW_BOOL}}},
         std::array<lw_value, 2>{{{&bytes[2], LW_I8}, {&bytes[4], LW_BOOL}}});
  EXPECT_THAT(bytes, ElementsAre(-5, 2, -6, 9, 1, 9));
}

TEST_P(Arguments, HundredsOfArraysWork) {
  std::string parameters = "y: mut i64[n]";
  std::string body;
  Integers x{1, 2};
  Integers y(2);
  const View<std::int64_t> views[] = {y, x};
  std::vector<lw_value> args{value_of(views[0])};
  for (int i = 0; i < 200; ++i) {
    parameters += ", x" + std::to_string(i) + ": i64[n]";
    body += "y[1] += x" + std::to_string(i) + "[1]\n";
    args.push_back(value_of(views[1]));
  }
  kernel("kernel k(" + parameters + ") {" + body + "}").call(args);
  EXPECT_THAT(y, ElementsAre(0, 400));
}

TEST_P(Arguments, ManyWrittenArraysMayOverlapInAnyWay) {
  constexpr int kArrays = 20;
  constexpr std::int64_t kLength = 12;
  std::string parameters = "x: i64[n]";
  std::string body;
  for (int k = 0; k < kArrays; ++k) {
    parameters += ", y" + std::to_string(k) + ": mut i64[n]";
    body += "y" + std::to_string(k) + "[i] += x[i] + " + std::to_string(k) + "\n";
  }
  options.set("verify", "false");
  const Kernel add = kernel("kernel k(" + parameters + ") { for i in 0..n {" + body + "} }");
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    // They lie apart, or interleaved, but for a few that are moved onto others.
    const std::int64_t stride = round % 2 == 0 ? 1 : kArrays + 1;
    std::vector<std::int64_t> starts;
    for (int k = 0; k <= kArrays; ++k) starts.push_back(stride == 1 ? k * kLength : k);
    std::ranges::shuffle(starts, random);
    for (int moved = 0; moved < round % 3; ++moved) starts[moved] = starts[random() % kArrays] + random() % 3 * stride;

    Integers actual(400);
    std::iota(actual.begin(), actual.end(), 0);
    Integers expected = actual;
    for (std::int64_t at = 0; at < kLength * stride; at += stride) {
      for (int k = 0; k < kArrays; ++k) expected[starts[k + 1] + at] += expected[starts[0] + at] + k;
    }
    std::vector<lw_value> args;
    for (const std::int64_t start : starts) args.push_back({&actual[start], LW_I64, 1, &kLength, &stride});
    add.call(args);
    ASSERT_EQ(actual, expected) << "round " << round;
  }
}

LW_ON_EVERY_TARGET(Arguments);

}  // namespace
}  // namespace lanewise::testing
