#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

constexpr const char* kScale = R"(kernel scale(a: i64, x: i64[n], y: out i64[n]) {
  for i in 0..n {
    y[i] = x[i] / a
  }
})";

TEST(Options, WrongOnesAreNamed) {
  const std::array<const char*, 3> cases[] = {
      {"thread", "2", "there is no option `thread`"},
      {"threads", "-1", "whole number"},
      {"threads", "2x", "not `2x`"},
      {"target", "sse", "avx2"},
      {"verify", "yes", "true or false"},
      {"force-lanes", "3", "power of two"},
      {"timeout-ms", "", "whole number"},
      {"disable-features", "vbmi,mmx", "vnni"},
      {"tune-for", "zen9", "zen5"},
  };
  for (const auto& each : cases) expect_error(LW_ERROR_USAGE, each[2], [&] { Options().set(each[0], each[1]); });
}

TEST(Modules, NullPointersAreErrors) {
  lw_module* module = nullptr;
  expect_error(LW_ERROR_USAGE, "source is NULL", [&] { throw_if(lw_compile(nullptr, 1, nullptr, &module)); });
  expect_error(LW_ERROR_USAGE, "module is NULL", [&] { throw_if(lw_compile("", 0, nullptr, nullptr)); });
  expect_error(LW_ERROR_USAGE, "kernel is NULL", [&] { throw_if(lw_call(nullptr, nullptr, 0, nullptr, 0)); });
}

TEST(Modules, EveryErrorIsReportedWithItsPlace) {
  const Error error =
      error_of([] { compile("kernel k() {\n  let a = p\n  let b = q\n}", Options().set("file-name", "f.lw")); });
  EXPECT_EQ(error.kind(), LW_ERROR_PROGRAM);
  EXPECT_EQ(std::pair(error.line(), error.column()), std::pair(2U, 11U));
  ASSERT_EQ(error.diagnostics().size(), 2U);
  EXPECT_THAT(error.what(), HasSubstr("\nf.lw:3:11: "));
  EXPECT_THAT(error.report(), HasSubstr("f.lw:2:11: error: "));
  EXPECT_THAT(error.report(), HasSubstr("let b = q"));
}

TEST(Modules, WarningsComeWithTheModule) {
  const Module module = compile("kernel k(x: f32[n]) -> f32 {\n  return x[i64(-1)]\n}");
  ASSERT_EQ(module.warnings().size(), 1U);
  EXPECT_EQ(module.warnings()[0].line, 2U);
  EXPECT_EQ(module.target(), host_target());
  EXPECT_STREQ(module.phases().front().name, "check");

  lw_module* specialised = nullptr;
  ASSERT_EQ(lw_kernel_specialize(module.kernels().front().get(), nullptr, 0, &specialised), nullptr);
  EXPECT_EQ(Module(specialised).warnings().size(), 1U);
}

TEST(Modules, SignaturesDescribeKernels) {
  const Module module =
      check("kernel a() {}\nfast kernel b(m: mut u8[h, 3], y: out f32[h - 1]) -> (i8, f64) { return 0, 0 }");
  ASSERT_EQ(module.kernels().size(), 2U);
  const Kernel b = module.kernel("b");
  EXPECT_STREQ(b.signature().text, "b(m: mut u8[h, 3], y: out f32[h - 1]) -> (i8, f64)");
  EXPECT_TRUE(b.signature().is_fast);
  EXPECT_EQ(b.parameters()[1].mode, LW_MODE_OUT);
  EXPECT_STREQ(b.parameters()[0].dimensions[1], "3");
  EXPECT_THAT(b.result_types(), ElementsAre(LW_I8, LW_F64));
  expect_error(LW_ERROR_USAGE, "no kernel", [&] { module.kernel("c"); });
}

TEST(Modules, CppTypesAreCheckedOnce) {
  const Kernel k = check(kScale).kernel("scale");
  expect_error(LW_ERROR_ARGUMENT, "type of 'a'", [&] { k.typed<void(int, In, Out)>(); });
  expect_error(LW_ERROR_ARGUMENT, "cannot be const", [&] { k.typed<void(std::int64_t, In, In)>(); });
  expect_error(LW_ERROR_ARGUMENT, "number of results", [&] { k.typed<int(std::int64_t, In, Out)>(); });
}

TEST(Modules, OutputShapesFollowFromTheOtherArguments) {
  Integers x(5);
  const View<std::int64_t> view(x);
  const auto shape = [&](const std::string& signature) {
    const Kernel k = check("kernel k(" + signature + ") {}").kernel("k");
    const std::size_t index = k.parameters()[0].mode == LW_MODE_OUT ? 0 : 1;
    std::array<lw_value, 2> args{};
    args[1 - index] = value_of(view);
    return k.output_shape(args, index);
  };
  EXPECT_THAT(shape("x: i64[n + 1], y: out u8[n / 2, 3]"), ElementsAre(2, 3));
  EXPECT_THAT(shape("y: out u8[n], x: i64[n]"), ElementsAre(5));
  expect_error(LW_ERROR_ARGUMENT, "-2", [&] { shape("x: i64[n], y: out u8[n - 7]"); });
  expect_error(LW_ERROR_ARGUMENT, "no argument gives `m`", [&] { shape("x: i64[n], y: out u8[m]"); });
}

TEST(Modules, EveryStageCanBeListedOnAnyCpu) {
  const Kernel k = check(kScale, Options().target("avx512")).kernel("scale");
  for (const std::string stage : {"ssa", "analysis", "vplan", "dot", "asm"}) {
    const Listing listing = k.emit(stage);
    EXPECT_EQ(std::ssize(listing.source_lines), std::ranges::count(listing.text, '\n')) << stage;
    if (stage != "analysis" && stage != "dot") {
      EXPECT_THAT(listing.source_lines, ::testing::Contains(3U)) << stage;
    }
  }
  expect_error(LW_ERROR_USAGE, "no stage `llvm`", [&] { k.emit("llvm"); });
  expect_error(LW_ERROR_USAGE, "no pass `llvm`; there are sink_stores, ", [&] { k.emit("after:llvm"); });
  const Remarks remarks = k.explain();
  ASSERT_EQ(remarks.size(), 1U);
  EXPECT_EQ(remarks[0].line, 2U);
}

TEST(Modules, PerfLearnsTheNames) {
  if (host_target() == "interp") GTEST_SKIP() << "this CPU runs no machine code";
  compile(kScale, Options().set("perf-map", "true"));
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  std::string line;
  std::getline(std::ifstream(path), line);
  std::filesystem::remove(path);
  EXPECT_THAT(line, ::testing::MatchesRegex("[0-9a-f]+ [0-9a-f]+ lanewise::scale"));
}

class Features : public OnTarget {
 protected:
  /// With a = [1, 2, 3, 4], b = [3, 0], `result` = 100 and the literal `two`.
  Integers evaluate(const std::string& expression) const {
    const lw_operand operands[] = {{"a", LW_I64, 1}, {"two", 0, 0, "2"}, {"b", LW_I64, 1}, {"result", LW_I64, 0}};
    const Kernel k = compile_expression(expression, operands, options);
    const Integers a{1, 2, 3, 4};
    const Integers b{3, 0};
    const std::int64_t hundred = 100;
    const View<const std::int64_t> views[] = {a, b};
    std::vector<lw_value> args{value_of(views[0]), value_of(views[1]), value_of(hundred)};
    Integers values(1);
    if (k.parameters().size() == args.size()) {
      k.call(args, std::array{value_of(values[0])});
      return values;
    }
    args.emplace_back();
    values.resize(k.output_shape(args, 3).at(0));
    const View<std::int64_t> output(values);
    args.back() = value_of(output);
    k.call(args);
    return values;
  }
};

TEST_P(Features, Expressions) {
  EXPECT_THAT(evaluate("two * a + result  # a comment"), ElementsAre(102, 104, 106, 108));
  EXPECT_THAT(evaluate("a[1:] - a[:len(a) - 1]"), ElementsAre(1, 1, 1));
  EXPECT_THAT(evaluate("a[b] * sum(a)"), ElementsAre(40, 10));
  EXPECT_THAT(evaluate("sum(a) +\r\n max(b)\r\n"), ElementsAre(13));
  expect_error(LW_ERROR_PROGRAM, "1:5: ", [&] { evaluate("a + c"); });
  expect_error(LW_ERROR_PROGRAM, "1:4: ", [&] { evaluate("a +"); });
  expect_error(LW_ERROR_PROGRAM, "one expression", [&] { evaluate("a; while true {}"); });
  expect_error(LW_ERROR_RUN, "1:3: ", [&] { evaluate("b // b"); });
  expect_error(LW_ERROR_ARGUMENT, "(4,) and (2,)", [&] { evaluate("a + b"); });
  const lw_operand spaced{"unit price", LW_F64, 1};
  expect_error(LW_ERROR_USAGE, "`unit price`", [&] { compile_expression("1", {&spaced, 1}); });
}

TEST_P(Features, WeakScalarsTakeTheTypeOfWhatTheyMeet) {
  const lw_operand operands[] = {{"x", LW_F32, 1}, {"a", LW_F64, LW_WEAK_SCALAR}, {"n", LW_I64, LW_WEAK_SCALAR}};
  const auto total = compile_expression("sum(x * (a / n))", operands, options)
                         .typed<float(std::span<const float>, double, std::int64_t)>();
  const std::vector<float> x{1, 3};
  EXPECT_EQ(total(x, 1e300, 1), std::numeric_limits<float>::infinity());
  EXPECT_EQ(total(x, 1, 8), 0.5F);
  expect_error(LW_ERROR_RUN, "1:12: division by zero", [&] { total(x, 1, 0); });

  const lw_operand narrow{"a", LW_F32, LW_WEAK_SCALAR};
  expect_error(LW_ERROR_USAGE, "f64, i64 or bool", [&] { compile_expression("a", {&narrow, 1}); });
  const lw_operand twice[] = {{"a", LW_F32, 1}, {"a", 0, 0, "2"}};
  expect_error(LW_ERROR_USAGE, "twice", [&] { compile_expression("a", twice); });
  const lw_operand sum{"a", 0, 0, "1+2"};
  expect_error(LW_ERROR_USAGE, "not a number", [&] { compile_expression("a", {&sum, 1}); });
}

TEST_P(Features, SpecialisedKernelsInsistOnTheirValues) {
  const Kernel fixed = kernel(kScale).specialize({{"a", std::int64_t{-3}}}).specialize({{"n", std::int64_t{3}}});
  const auto scale = fixed.typed<void(std::int64_t, In, Out)>();
  Integers y(3);
  scale(-3, Integers{7, -7, 9}, y);
  EXPECT_THAT(y, ElementsAre(-2, 2, -3));
  expect_error(LW_ERROR_ARGUMENT, "specialised", [&] { scale(4, Integers(3), y); });
  expect_error(LW_ERROR_ARGUMENT, "`x`", [&] { scale(-3, Integers(2), Out(y).first(2)); });
  expect_error(LW_ERROR_ARGUMENT, "bound twice", [&] { fixed.specialize({{"n", std::int64_t{3}}}); });
  expect_error(LW_ERROR_ARGUMENT, "type i64", [&] { fixed.specialize({{"a", 1.5}}); });
  expect_error(LW_ERROR_ARGUMENT, "no scalar parameter", [&] { fixed.specialize({{"x", 1}}); });
}

Integers seen;  // By `mix`.

float mix(std::int8_t a, float b, std::uint16_t c, double d, bool e) {
  seen.push_back(a);
  return static_cast<float>(a * b + c * d + (e ? 1000 : 0));
}

TEST_P(Features, ExternFunctionsSeeOnlyWhatTheProgramPasses) {
  const char* source = R"(extern fn mix(a: i8, b: f32, c: u16, d: f64, e: bool) -> f32
    kernel k(x: mut i64[n]) { for i in 0..n { if x[i] < 0 { x[i] = i64(mix(i8(x[i]), 2, 65535, 2, i == 1)) } } })";
  expect_error(LW_ERROR_PROGRAM, "1:11: the host provides no function `mix`", [&] { kernel(source); });
  expect_error(LW_ERROR_PROGRAM, "as (i32) -> i32", [&] {
    check(source, Options().add_function(
                      "mix", +[](int a) { return a; }));
  });

  options.add_function("mix", mix);
  seen.clear();
  Integers x{5, -1, 0, -100};
  kernel(source).typed<void(Out)>()(x);
  EXPECT_THAT(x, ElementsAre(5, 132068, 0, 130870));
  EXPECT_THAT(seen, ::testing::UnorderedElementsAre(-1, -100));
}

LW_ON_EVERY_TARGET(Features);

}  // namespace
}  // namespace lanewise::testing
