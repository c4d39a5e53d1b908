#include <utility>

#include "dsl/check/prelude.h"
#include "dsl/support.h"

namespace lanewise::dsl {
namespace {

/// Such as "f32" or "bool[2]", with the rank.
std::string type_of(const std::string& expression) {
  const std::string source = in_kernel("let value = " + expression);
  const Program program = check(source);
  if (!program.ok) return diagnostics_of(source);
  const Symbol& symbol = *program.kernels[0]->body[0].symbols[0];
  return std::string(name_of(symbol.type)) + (symbol.rank == 0 ? "" : "[" + std::to_string(symbol.rank) + "]");
}

void expect_types(std::initializer_list<std::pair<const char*, const char*>> cases) {
  for (const auto& [expression, type] : cases) EXPECT_EQ(type_of(expression), type) << expression;
}

TEST(Types, LiteralsTakeTheirContext) {
  expect_types({{"1", "i64"},
                {"1.5", "f64"},
                {"sqrt(2)", "f64"},
                {"flag ? 1 : 0", "i64"},
                {"1 << k", "i64"},
                {"b + (1 << k)", "u8"},
                {"a * (1 / 3)", "f32"},
                {"a * pi", "f32"},
                {"'a' + b", "u8"},
                {"i8(k) + -128", "i8"},
                {"u8(300)", "u8"},
                {"i16.min", "i16"},
                {"f32.max", "f32"}});
}

TEST(Types, OperandsWidenOnlyWithoutLoss) {
  expect_types({{"b + k", "i32"}, {"b * a", "f32"}, {"k * d", "f64"}, {"a + d", "f64"}, {"u + n", "i64"}});
  for (const char* lossy : {"k + a", "k + u", "n * d", "flag + b", "b + 256", "u + -1", "k + 0.5"}) {
    EXPECT_THAT(type_of(lossy), HasSubstr("error")) << lossy;
  }
}

TEST(Types, OfBuiltInFunctions) {
  expect_types({{"b << n", "u8"},
                {"abs_diff(k, 1)", "u32"},
                {"to_bits(d)", "u64"},
                {"from_bits(u)", "f32"},
                {"i8.saturate(a)", "i8"},
                {"isnan(a)", "bool"},
                {"exp(a)", "f32"},
                {"k ** 3", "i32"},
                {"k // b", "i32"},
                {"a // 2", "f32"},
                {"a ** d", "f64"},
                {"sum(x > 0)", "i64"},
                {"sum(u8(x))", "u64"},
                {"argmax(x)", "i64"},
                {"max(m)", "f32"}});
}

TEST(Types, OfViewsAndArrayExpressions) {
  expect_types({{"m[0]", "f32[1]"},
                {"m[:, 0]", "f32[1]"},
                {"m[1:, ::2]", "f32[2]"},
                {"m[0][1]", "f32"},
                {"m > a", "bool[2]"},
                {"x * d", "f64[1]"},
                {"x[i32(m)]", "f32[2]"},
                {"cumsum(x)", "f32[1]"}});
}

TEST(Prelude, HasNoErrors) { EXPECT_THAT(prelude_errors(), ::testing::IsEmpty()); }

TEST(Prelude, IsHiddenFromPrograms) {
  ASSERT_NE(prelude_function("exp", Type::F32), nullptr);
  EXPECT_THAT(type_of("exp_f32(a)"), HasSubstr("unknown"));
  EXPECT_THAT(type_of("rarely(flag)"), HasSubstr("unknown"));
}

}  // namespace
}  // namespace lanewise::dsl
