// Programs at and past the stated limits, on a small stack.

#include <memory>
#include <thread>

#include "runtime/long_programs.h"

namespace lanewise::testing {
namespace {

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

std::string kernel_of(const std::string& body) { return "kernel k(a: i64, x: i64[n]) -> i64 {\n" + body + "\n}\n"; }

std::string nested(const std::string& before, const std::string& inside, const std::string& after, int depth) {
  return repeated(before, depth) + inside + repeated(after, depth);
}

/// Each constant is `pattern`, with the one before it in place of `@`.
std::string constants(const std::string& pattern, int depth) {
  std::string source = "const T: i64[1] = [0]\nconst C0 = 1\n";
  for (int level = 1; level <= depth; ++level) {
    std::string value = pattern;
    value.replace(value.find('@'), 1, "C" + std::to_string(level - 1));
    source += "const C" + std::to_string(level) + " = " + value + "\n";
  }
  return source + kernel_of("return C" + std::to_string(depth));
}

/// `g<depth>` calls the function below it `calls` times.
std::string call_tree(int depth, int calls) {
  std::string source = "fn g0(a: i64) -> i64 { return a }\n";
  for (int level = 1; level <= depth; ++level) {
    const std::string below = " | g" + std::to_string(level - 1) + "(a)";
    source += "fn g" + std::to_string(level) + "(a: i64) -> i64 { return 0" + repeated(below, calls) + " }\n";
  }
  return source + kernel_of("return g" + std::to_string(depth) + "(a)");
}

/// Each gives a program of about that depth, which returns 1 where a = 1 and x = [1, 1].
const std::function<std::string(int)> kDeepPrograms[] = {
    [](int depth) { return kernel_of("return " + repeated("(", depth) + "a" + repeated(")", depth)); },
    [](int depth) { return kernel_of("return " + nested("x[0] | a & a * a * a * (", "a", ") * a * a * a", depth)); },
    [](int depth) {
      return kernel_of("return max(" + nested("x | x & x * x * x * (", "x", ") * x * x * x", depth) + ")");
    },
    [](int depth) {
      return kernel_of("return " + nested("a < 0 ? 0 : a < 0 || a < 0 || a > 0 && a > 0 && x[0] == a | a & a * (", "a",
                                          ") && x[0] > 0 || x[0] < 0 ? 1 : a < 0 ? 2 : 3", depth));
    },
    [](int depth) { return constants("1 * 1 * @ * 1 * 1", depth); },
    [](int depth) { return constants("i64(1) * 1 * @ * 1 * 1", depth); },
    [](int depth) { return constants("i64(T[0] > 0 || (T[0] > 0 || (T[0] > 0 || (T[0] > 0 || @ > 0))))", depth); },
    [](int depth) { return constants("false || false || @ > 0 || false ? 1 : false ? 2 : 3", depth); },
    [](int depth) { return kernel_of("return " + repeated("x[", depth) + "a" + repeated("]", depth)); },
    [](int depth) { return kernel_of("return max(" + repeated("x[", depth) + "x" + repeated("]", depth) + ")"); },
    [](int depth) { return kernel_of("return x" + repeated("[:]", depth) + "[0]"); },
    [](int depth) { return kernel_of("return " + repeated("- - ", depth) + "a"); },
    [](int depth) { return kernel_of("return " + nested("a != 5 ? ", "x[0]", " : 0", depth)); },
    [](int depth) {
      return kernel_of("var t = 0\n" + repeated("for i in 0..a {", depth) + "t += x[i]" + repeated("}", depth) +
                       "\nreturn t");
    },
    [](int depth) {
      return kernel_of("let t = x\n" + repeated("if a > 0 { let t = t * x\n", depth) + "return max(t)" +
                       repeated("}", depth) + "\nreturn 0");
    },
    [](int depth) { return call_tree(depth, 1); },
    [](int depth) { return kernel_of("return max(x[:1]" + repeated(" @ x[:1, None]", depth) + ")"); },
    [](int depth) { return kernel_of("return x" + repeated(".max(0, keepdims=true)", depth) + "[0]"); },
    [](int depth) { return kernel_of("return x[:1]" + repeated(".cumsum()", depth) + "[0]"); },
    [](int depth) { return kernel_of("return x" + repeated(".clip(0, 1)", depth) + "[0]"); },
    [](int depth) { return kernel_of("return (x * x)" + repeated(".T", depth) + "[0]"); },
    [](int depth) { return kernel_of("return 1 + i64(x" + repeated(".var(0, keepdims=true)", depth) + "[0])"); },
};

class Limits : public OnTarget {
 protected:
  /// The greatest depth that the checker takes.
  static int deepest(const std::function<std::string(int)>& program) {
    int accepted = 1;
    for (int refused = 1 << 14; refused - accepted > 1;) {
      const int depth = (accepted + refused) / 2;
      const bool is_refused = error_of([&] { check(program(depth)); }).kind() == LW_ERROR_PROGRAM;
      (is_refused ? refused : accepted) = depth;
    }
    return accepted;
  }
};

TEST_P(Limits, TheDeepestProgramsRunOnASmallStack) {
  options.set("verify", "false");
  on_small_stack([&] {
    for (const auto& program : kDeepPrograms) {
      SCOPED_TRACE(program(2));
      const int depth = deepest(program);
      EXPECT_GE(depth, 30);
      EXPECT_EQ((kernel(program(depth)).typed<std::int64_t(std::int64_t, In)>()(1, Integers{1, 1})), 1);
    }
  });
}

TEST_P(Limits, AFrameMayBeLargerThanTheStack) {
  // All the products are live at once, which takes 64 bytes each in AVX-512.
  constexpr int kProducts = 10'000;
  const std::string source = "extern fn f(x: i64) -> i64\nkernel k(x: i64[n], y: out i64[n]) { for i in 0..n {\n" +
                             numbered("let p# = x[i] * x[i] ^ #\n", kProducts) + "var t = f(x[i])\n" +
                             numbered("t = t * 3 + p#\n", kProducts) + "y[i] = t } }";
  std::uint64_t expected = 2;
  for (std::uint64_t i = 0; i < kProducts; ++i) expected = expected * 3 + (4 ^ i);
  options.set("verify", "false")
      .add_function(
          "f", +[](std::int64_t x) { return x; });
  for (const char* is_shared : {"false", "true"}) {
    options.set("force-split", is_shared).set("force-lanes", GetParam() == std::string("avx512") ? "8" : "0");
    on_small_stack([&] {
      Integers y(40);
      kernel(source).typed<void(In, Out)>()(Integers(40, 2), y);
      EXPECT_EQ(y, Integers(40, static_cast<std::int64_t>(expected)));
    });
  }
}

TEST_P(Limits, ALargeFrameRunsWhileItsThreadEnds) {
  constexpr int kProducts = 1500;
  const std::string source = "kernel k(x: i64[n], y: out i64[n]) { for i in 0..n {\n" +
                             numbered("let p# = x[i] * x[i] ^ #\n", kProducts) + "var t = f(x[i])\n" +
                             numbered("t = t * 3 + p#\n", kProducts) + "y[i] = t } }\nextern fn f(x: i64) -> i64";
  options.set("verify", "false").set("force-lanes", GetParam() == std::string("avx512") ? "8" : "0");
  options.add_function(
      "f", +[](std::int64_t x) { return x; });
  const auto run = kernel(source).typed<void(In, Out)>();
  Integers first(40);
  Integers last(40, -1);
  std::thread([&] {
    // Made before the library's variables, and so destroyed after them.
    thread_local const std::shared_ptr<void> at_end(nullptr, [&](void*) { run(Integers(40, 2), last); });
    run(Integers(40, 2), first);
  }).join();
  EXPECT_EQ(last, first);
}

TEST_P(Limits, TilesRunWhileTheirThreadEnds) {
  constexpr std::int64_t kSide = 48;
  const auto square = kernel(R"(kernel k(a: i64[48 * 48], c: out i64[48 * 48]) {
    for i in 0..48 { for k in 0..48 { for j in 0..48 { c[i * 48 + j] += a[i * 48 + k] * a[k * 48 + j] } } } })")
                          .typed<void(In, Out)>();
  const Integers twos(kSide * kSide, 2);
  Integers first(twos.size());
  Integers last(twos.size());
  std::thread([&] {
    thread_local const std::shared_ptr<void> at_end(nullptr, [&](void*) { square(twos, last); });
    square(twos, first);
  }).join();
  EXPECT_EQ(first, Integers(twos.size(), 4 * kSide));
  EXPECT_EQ(last, first);
}

TEST_P(Limits, LongProgramsRunOnASmallStack) {
  options.set("verify", "false");
  const std::string bodies[] = {
      "var t = 0\n" + numbered("t += i64(sum(f32(x * x) + #.5) > 0)\n", 1000) + "return t / 1000",
      "var t = 0\nfor i in 0..n { t += i64(" + numbered("x[i] == 1 + # || ", 200) + "false) }\nreturn t / 2",
  };
  on_small_stack([&] {
    for (const std::string& body : bodies) {
      EXPECT_EQ((kernel(kernel_of(body)).typed<std::int64_t(std::int64_t, In)>()(1, Integers{1, 1})), 1);
    }
  });
}

LW_ON_EVERY_TARGET(Limits);

TEST(PastTheLimits, RefusalsNameTheLimit) {
  expect_error(LW_ERROR_PROGRAM, "128", [] { compile(kDeepPrograms[0](100'000)); });
  expect_error(LW_ERROR_PROGRAM, "1024", [] { compile(constants("1 * 1 * @ * 1", 2000)); });
  expect_error(LW_ERROR_PROGRAM, "1024", [] { compile(kernel_of("return x" + repeated("[:]", 2000) + "[0]")); });
  expect_error(LW_ERROR_PROGRAM, "250000", [] { compile(kernel_of("return a" + repeated(" + a", 200'000))); });
  expect_error(LW_ERROR_PROGRAM, "250000", [] { compile(call_tree(40, 2)); });
  expect_error(LW_ERROR_PROGRAM, "4", [] { compile(std::string((4 << 20) + 1, ' ')); });
  expect_error(LW_ERROR_PROGRAM, "8", [] { compile("kernel k(x: u8[a, b, c, d, e, f, g, h, i]) {}"); });
}

}  // namespace
}  // namespace lanewise::testing
