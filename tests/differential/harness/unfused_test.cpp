// A formula that runs unfused must give the bits and the failures of the interpreter.

#include <gmock/gmock.h>

#include <array>
#include <cstring>
#include <lanewise/lanewise.hpp>
#include <optional>

#include "differential/random.h"
#include "runtime/kernel.h"
#include "runtime/scalar.h"

namespace lanewise::differential {
namespace {

constexpr lw_operand kFormulaOperands[] = {
    {"a", LW_F64, 1}, {"b", LW_F64, 1}, {"f", LW_F32, 1},  {"i", LW_I32, 1}, {"j", LW_I64, 1},
    {"u", LW_U8, 1},  {"s", LW_I16, 1}, {"m", LW_BOOL, 1}, {"k", LW_I16, 0}, {"w", LW_F64, LW_WEAK_SCALAR}};

std::string random_formula(Random& random, int depth) {
  if (depth == 0 || random.percent(15)) {
    return random.percent(85) ? random.pick(kFormulaOperands).name : random.pick({"2", "-3", "0.1", "0"});
  }
  const std::string shape =
      random.pick({"(@ + @)",    "(@ - @)",       "(@ * @)",        "(@ / @)",         "(@ < @)",    "(@ == @)",
                   "(@ // @)",   "(-@)",          "(@ ** 2)",       "(@ ** 3)",        "abs(@)",     "sqrt(@)",
                   "sin(@)",     "exp(@)",        "where(m, @, @)", "i32(@)",          "f32(@)",     "floor(@)",
                   "isnan(@)",   "maximum(@, @)", "(i32(@) >> 3)",  "(u8(@) & u8(@))", "sum(@ * a)", "max(@ + i)",
                   "var(@ + f)", "any(@ > b)",    "argmin(@ * s)"});
  std::string text;
  for (const char letter : shape) text += letter == '@' ? random_formula(random, depth - 1) : std::string(1, letter);
  return text;
}

struct FormulaData {
  FormulaData(Random& random, std::int64_t length) : length(length) {
    for (const lw_operand& operand : kFormulaOperands) {
      const std::size_t size = lw_type_size(operand.type);
      auto* bytes = reinterpret_cast<std::byte*>(memory.emplace_back(length + 1).data());
      for (std::int64_t index = 0; index <= length; ++index) {
        const auto number = std::bit_cast<dsl::Bits>(static_cast<double>(random.between(-40'000, 40'000)) / 7);
        const auto type = static_cast<dsl::Type>(operand.type);
        const dsl::Bits bits = dsl::is_float(type) ? dsl::apply(dsl::Op::Convert, type, dsl::Type::F64, {&number, 1})
                                                   : random.bits() >> random.between(0, 63);
        runtime::write_bytes(bytes + index * size, static_cast<int>(size), bits);
      }
      args.push_back({bytes, operand.type, std::max(operand.rank, 0), &this->length});
    }
  }

  std::int64_t length;
  std::vector<std::vector<dsl::Bits>> memory;
  std::vector<lw_value> args;
};

struct FormulaOutcome {
  std::vector<dsl::Bits> elements;  // With one NaN for all.
  std::string failure;
  bool was_compiled = false;
};

std::optional<Kernel> checked_formula(const std::string& text, const Options& options) {
  try {
    return check_expression(text, kFormulaOperands, options);
  } catch (const Error&) {
    return std::nullopt;
  }
}

FormulaOutcome call_formula(const Kernel& formula, const FormulaData& data) {
  const bool is_scalar = !formula.result_types().empty();
  std::vector<dsl::Bits> memory(data.length + 1);
  const std::int32_t type = is_scalar ? formula.result_types()[0] : formula.parameters().back().type;
  const lw_value result{memory.data(), type, is_scalar ? 0 : 1, &data.length};
  std::vector<lw_value> args = data.args;
  if (!is_scalar) args.push_back(result);

  FormulaOutcome outcome;
  outcome.failure = [&]() -> std::string {
    try {
      formula.call(args, std::span(&result, is_scalar ? 1 : 0));
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }();
  const auto own_type = static_cast<dsl::Type>(type);
  for (std::int64_t index = 0; outcome.failure.empty() && index < (is_scalar ? 1 : data.length); ++index) {
    const dsl::Bits bits =
        runtime::load(own_type, reinterpret_cast<std::byte*>(memory.data()) + index * lw_type_size(type));
    const bool is_nan = dsl::apply(dsl::Op::NotEqual, dsl::Type::Bool, own_type, std::array{bits, bits}) != 0;
    outcome.elements.push_back(is_nan ? ~dsl::Bits{0} : bits);
  }
  outcome.was_compiled = formula.get()->has_variants();
  return outcome;
}

class Unfused : public ::testing::Test {
 protected:
  void SetUp() override {
    if (host_target() == "interp") GTEST_SKIP() << "this CPU runs no machine code";
    never.set("fuse", "never");
  }

  Options never;
  Random random{1};
};

TEST_F(Unfused, RandomFormulasAgreeWithTheInterpreter) {
  constexpr int kFormulas = 400;
  Options interpreted;
  interpreted.target("interp");
  int unfused = 0;
  int failed = 0;
  for (int count = 0; count < kFormulas; ++count) {
    const std::string text = random_formula(random, 3);
    const std::optional<Kernel> formula = checked_formula(text, never);
    if (!formula) continue;
    const FormulaData data(random, random.pick({0, 1, 37, 37, 1024, 1025, 2500}));
    const FormulaOutcome outcome = call_formula(*formula, data);
    const FormulaOutcome expected = call_formula(*checked_formula(text, interpreted), data);
    ASSERT_EQ(outcome.failure, expected.failure) << text;
    ASSERT_TRUE(outcome.elements == expected.elements) << text << " on " << data.length << " elements";
    unfused += outcome.was_compiled ? 0 : 1;
    failed += outcome.failure.empty() ? 0 : 1;
  }
  EXPECT_GT(unfused, kFormulas / 2);
  EXPECT_GT(failed, 0);
}

TEST_F(Unfused, AFormulaIsCompiledOnceItHasDoneEnoughWork) {
  const FormulaData small(random, 5'000);
  call_formula(*checked_formula("a * b + a", never), small);  // Its primitives now exist.

  const Kernel formula = *checked_formula("b * a + b", {});
  const FormulaOutcome first = call_formula(formula, small);
  EXPECT_FALSE(first.was_compiled);
  for (int call = 0; call < 100; ++call) EXPECT_EQ(call_formula(formula, small).elements, first.elements);
  EXPECT_TRUE(formula.get()->has_variants());

  EXPECT_TRUE(call_formula(*checked_formula("b * a + b", never), FormulaData(random, 300'000)).was_compiled);
}

TEST_F(Unfused, AScalarInTheResultIsReadBeforeThatIsWritten) {
  const lw_operand operands[] = {{"x", LW_F64, 1}, {"first", LW_F64, 0}};
  const Kernel formula = check_expression("x / first", operands, never);
  const std::int64_t length = 3'000;
  std::vector<double> x(length, 8);
  std::vector<double> y(length, 2);
  const lw_value args[] = {{x.data(), LW_F64, 1, &length}, {y.data(), LW_F64}, {y.data(), LW_F64, 1, &length}};
  formula.call(args, {});
  EXPECT_FALSE(formula.get()->has_variants());
  EXPECT_THAT(y, ::testing::Each(4.0));
}

TEST_F(Unfused, OptionsThatOnlyCompiledCodeObeysAreObeyed) {
  const FormulaData data(random, 10);
  call_formula(*checked_formula("a + b", never), data);
  for (const auto& [name, value] : {std::pair("fuse", "always"),
                                    {"timeout-ms", "9000"},
                                    {"scratch-limit", "64"},
                                    {"verify", "true"},
                                    {"force-depth", "1"},
                                    {"force-tiles", "2"},
                                    {"disable-features", "vnni"},
                                    {"target", "scalar"}}) {
    Options options;
    options.set(name, value);
    EXPECT_TRUE(call_formula(*checked_formula("a + b", options), data).was_compiled) << name;
  }
}

}  // namespace
}  // namespace lanewise::differential
