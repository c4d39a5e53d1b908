// Generic kernels, storage types and batches, through the public API.

#include <thread>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

constexpr const char* kAxpy = "kernel axpy<T>(a: T, x: T[n], y: mut T[n]) -> T { y += a * x; return y[-1] }";

class Types : public OnTarget {};

template <class T>
T call_axpy(const Kernel& axpy, T a, std::vector<T> x, std::vector<T> y) {
  const View<T> from(x);
  const View<T> to(y);
  T last{};
  axpy.call(std::array{value_of(a), value_of(from), value_of(to)}, std::array{value_of(last)});
  return last;
}

TEST_P(Types, TheArraysOfACallBindItsTypes) {
  const Kernel axpy = kernel(kAxpy);
  EXPECT_EQ(call_axpy<float>(axpy, 0.5, {1, 3}, {0, 1}), 2.5);
  EXPECT_EQ(call_axpy<std::uint8_t>(axpy, 16, {1, 16}, {0, 7}), 7);
  EXPECT_EQ(call_axpy<F16>(axpy, F16{0x4000}, {F16{0x3C00}}, {F16{0x3C00}}), F16{0x4200});
  EXPECT_EQ(call_axpy<BF16>(axpy, BF16{0x4000}, {BF16{0x3F80}}, {BF16{0x3F80}}), BF16{0x4040});
  Integers y{1};
  EXPECT_EQ(axpy.typed<std::int64_t(std::int64_t, In, Out)>()(2, Integers{3}, y), 7);
}

TEST_P(Types, ThreadsMayRaceForAnInstance) {
  const Kernel axpy = kernel(kAxpy);
  std::array<double, 4> results{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (double& result : results) threads.emplace_back([&] { result = call_axpy<double>(axpy, 2, {3}, {1}); });
  }
  EXPECT_THAT(results, ElementsAre(7, 7, 7, 7));
}

TEST_P(Types, AGenericKernelDescribesItself) {
  const Kernel axpy = kernel(kAxpy);
  EXPECT_STREQ(axpy.signature().text, "axpy<T>(a: T, x: T[n], y: mut T[n]) -> T");
  EXPECT_EQ(axpy.parameters()[1].type, LW_TYPE_VARIABLE);
  const std::array<std::int32_t, 1> type{LW_I16};
  EXPECT_STREQ(axpy.instantiate(type).signature().text, "axpy(a: i16, x: i16[n], y: mut i16[n]) -> i16");
  EXPECT_EQ(axpy.instantiate(type).get(), axpy.instantiate(type).get());
  expect_error(LW_ERROR_USAGE, "needs a type for `T`", [&] { axpy.explain(); });
  expect_error(LW_ERROR_USAGE, "needs 1 type, not 0", [&] { axpy.instantiate({}); });
  expect_error(LW_ERROR_PROGRAM, "in `axpy` with T = bool",
               [&] { axpy.instantiate(std::array<std::int32_t, 1>{LW_BOOL}); });
  expect_error(LW_ERROR_ARGUMENT, "gives the type `T`", [&] { axpy.call({}); });
}

TEST_P(Types, GenericFunctionsTakeTheWidestScalar) {
  const Kernel k = kernel(R"(
    fn top<T>(a: T, b: T) -> T { return T.max }
    fn third<T>(x: T[n], by: T) -> T { return x[2] * by }
    kernel k(x: i64[n]) -> i64 { return i64(top(u8(1), 2)) + top(i8(1), i16(1)) + third(x, i8(2)) })");
  EXPECT_EQ(k.typed<std::int64_t(In)>()(Integers{0, 0, 500'000}), 255 + 32767 + 1'000'000);
  expect_error(LW_ERROR_PROGRAM, "(in `half` with T = i64)",
               [&] { kernel("fn half<T>(a: T) -> T { return a * 0.5 }\nkernel k(a: i64) -> i64 { return half(a) }"); });
  expect_error(LW_ERROR_PROGRAM, "recursive",
               [&] { kernel("fn f<T>(a: T) -> T { return f(a) }\nkernel k() { f(1) }"); });
  expect_error(LW_ERROR_PROGRAM, "gives its type `T`",
               [&] { kernel("fn f<T>() -> T { return 0 }\nkernel k() { f() }"); });
}

TEST_P(Types, BitsCountBitsAndKeepTheirNeighbours) {
  const Kernel invert = kernel("kernel k(b: mut bit[n], x: i64[n]) { b[1:] = x[1:] > 0 }");
  std::array<std::uint8_t, 2> bytes{0xFF, 0xF8};
  const Integers x{0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 1};
  invert.typed<void(BitView<std::uint8_t>, In)>()({bytes.data(), 11}, x);
  EXPECT_THAT(bytes, ElementsAre(0x85, 0xFD));

  const View<const std::int64_t> values(x);
  const std::array args{lw_value{bytes.data(), LW_BIT, 1}, value_of(values)};
  EXPECT_EQ(invert.bit_length(args, 0, 64), 11);
  expect_error(LW_ERROR_ARGUMENT, "too few for 11 bits", [&] { invert.bit_length(args, 0, 1); });
}

TEST_P(Types, ABatchCallsItsKernelInALoop) {
  const Kernel one = kernel("kernel k(a: i64, x: i64[n], y: out i64[2]) -> i64 { y[1] += x[0]; return a * sum(x) }");
  const Kernel batch =
      one.batch(std::array<std::int32_t, 4>{0, LW_BATCH_AXIS, LW_BATCH_AXIS | LW_BATCH_CLEAR, LW_BATCH_AXIS});
  const Integers x{1, 2, 3, 4, 5, 6};
  Integers y(4, 9);
  Integers totals(2);
  using Rows = View<const std::int64_t, 2>;
  using Matrix = View<std::int64_t, 2>;
  batch.typed<void(std::int64_t, std::int64_t, Rows, Matrix, Out)>()(2, 10, Rows(x.data(), {2, 3}),
                                                                     Matrix(y.data(), {2, 2}), totals);
  EXPECT_THAT(totals, ElementsAre(60, 150));
  EXPECT_THAT(y, ElementsAre(0, 1, 0, 4));
  expect_error(LW_ERROR_USAGE, "needs 4 flags", [&] { one.batch({}); });
  expect_error(LW_ERROR_USAGE, "4 is not a set", [&] { one.batch(std::array<std::int32_t, 4>{4}); });
  expect_error(LW_ERROR_USAGE, "read-only", [&] { one.batch(std::array<std::int32_t, 4>{0, LW_BATCH_CLEAR}); });
}

LW_ON_EVERY_TARGET(Types);

}  // namespace
}  // namespace lanewise::testing
