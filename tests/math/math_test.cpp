#include <gtest/gtest.h>

#include <cmath>
#include <iomanip>
#include <string>
#include <vector>

#include "math/evaluate.h"

namespace lanewise::math_test {
namespace {

constexpr std::size_t kSamples = 4001;  // Odd, so that vector loops end in a tail.

template <class T>
Inputs<T> test_inputs(const Function& function) {
  Inputs<T> inputs = edge_inputs<T>(function);
  const Inputs<T> samples = Sampler<T>(function).take(kSamples);
  for (std::size_t i = 0; i < kSamples; ++i) inputs.add(samples.x[i], samples.y[i]);
  return inputs;
}

template <class T>
void expect_within_bound(const Function& function) {
  const Inputs<T> inputs = test_inputs<T>(function);
  const std::vector<T> results = Evaluator<T>(call_text(function), options_for("interp"))(inputs);
  Worst worst;
  for (std::size_t i = 0; i < results.size(); ++i) worst.judge(function, inputs.x[i], inputs.y[i], results[i]);
  EXPECT_LE(worst.error, function.bound) << std::setprecision(17) << call_text(function) << " in "
                                         << kTypeName<T> << " at x = " << worst.x << ", y = " << worst.y;
}

TEST(Accuracy, EveryFunctionIsWithinItsBound) {
  for (const Function& function : kFunctions) {
    expect_within_bound<float>(function);
    expect_within_bound<double>(function);
  }
}

template <class T>
void expect_constant_powers_within_bound() {
  const Function& pow = *std::ranges::find(kFunctions, "pow", &Function::name);
  const Inputs<T> edges = edge_inputs<T>(kFunctions[0]);
  for (int halves = -65; halves <= 65; ++halves) {
    const T exponent = static_cast<T>(halves) / 2;
    Inputs<T> inputs = edges;
    // Bases whose powers cover the whole range, from underflow to overflow.
    constexpr int kSteps = 300;
    for (int step = -kSteps; step <= kSteps && halves != 0; ++step) {
      const double reach = 1.2 * std::numeric_limits<T>::max_exponent / exponent;
      inputs.add(static_cast<T>(std::exp2(reach * step / kSteps) * (step % 3 == 0 ? -1 : 1)), 0);
    }
    const std::string expression = "pow(x, " + std::to_string(exponent) + ")";
    const std::vector<T> results = Evaluator<T>(expression, options_for("interp"))(inputs);
    Worst worst;
    for (std::size_t i = 0; i < results.size(); ++i) worst.judge(pow, inputs.x[i], exponent, results[i]);
    EXPECT_LE(worst.error, pow.bound) << std::setprecision(17) << expression << " in "
                                      << kTypeName<T> << " at x = " << worst.x;
  }
}

TEST(Accuracy, ConstantPowersAreWithinTheBoundOfPow) {
  expect_constant_powers_within_bound<float>();
  expect_constant_powers_within_bound<double>();
}

TEST(Accuracy, ErrorsAreCountedInTheLastPlaceOfTheTrueValue) {
  EXPECT_EQ(ulp_error(1 + 0x1p-23F, 1 - 0x1p-24L), 3);
  EXPECT_EQ(ulp_error(0x1p-1072, 0), 4);
  EXPECT_EQ(ulp_error(INFINITY, 1e60L), 0);
  EXPECT_EQ(ulp_error(INFINITY, 0x1.fffffcp127L), 2);
  EXPECT_EQ(ulp_error(0.0, -0.0L), INFINITY);
  EXPECT_EQ(ulp_error(NAN, 1), INFINITY);
}

/// A bound in ULP would let these be slightly off.
TEST(ExactResults, HoldInBothTypes) {
  struct Case {
    const char* expression;
    double x;
    double expected;
  };
  const double inf = INFINITY;
  const std::vector<Case> cases{
      {"exp(x)", 0, 1},          {"exp(x)", -inf, 0},    {"exp2(x)", -140, 0x1p-140},
      {"expm1(x)", -inf, -1},    {"log(x)", 1, 0},       {"log2(x)", 0x1p-140, -140},
      {"log10(x)", 1000, 3},     {"log1p(x)", 0, 0},     {"sin(x)", M_PI / 2, 1},
      {"cos(x)", 0, 1},          {"cos(x)", M_PI, -1},   {"acos(x)", 1, 0},
      {"cosh(x)", 0, 1},         {"tanh(x)", -inf, -1},  {"erf(x)", inf, 1},
      {"erfc(x)", 0, 1},         {"erfc(x)", inf, 0},    {"erfc(x)", -inf, 2},
      {"cbrt(x)", -27, -3},      {"hypot(x, 4)", 3, 5},  {"pow(x, 2)", 3, 9},
      {"pow(x, 3)", -10, -1000}, {"x ** 0.5", 9, 3},     {"pow(x, 0)", NAN, 1},
      {"acosh(x)", 1, 0},        {"atanh(x)", -1, -inf}, {"asinh(x)", -inf, -inf},
      {"acosh(x)", inf, inf},
  };
  for (const Case& each : cases) {
    const Inputs<float> narrow{{static_cast<float>(each.x)}, {0}};
    const Inputs<double> wide{{each.x}, {0}};
    EXPECT_EQ(Evaluator<float>(each.expression, {})(narrow)[0], each.expected) << each.expression << " at " << each.x;
    EXPECT_EQ(Evaluator<double>(each.expression, {})(wide)[0], each.expected) << each.expression << " at " << each.x;
  }
}

template <class T>
void expect_peaks_within_one() {
  Inputs<T> inputs;
  for (int step = -2000; step <= 2000; ++step) {
    const T offset = static_cast<T>(step) * std::sqrt(std::numeric_limits<T>::epsilon()) / 1000;
    inputs.add(std::numbers::pi_v<T> / 2 + offset, offset);
  }
  for (const char* expression : {"sin(x)", "-sin(-x)", "-sin(x + pi)", "cos(y)", "-cos(y + pi)"}) {
    EXPECT_EQ(std::ranges::max(Evaluator<T>(expression, {})(inputs)), 1) << expression << " in " << kTypeName<T>;
  }
}

TEST(ExactResults, SinAndCosReachOneAndNeverPassIt) {
  expect_peaks_within_one<float>();
  expect_peaks_within_one<double>();
}

template <class T>
void expect_interpreters_bits(const Function& function, const std::string& target) {
  const Inputs<T> inputs = test_inputs<T>(function);
  const std::vector<T> expected = Evaluator<T>(call_text(function), options_for("interp"))(inputs);
  const std::vector<T> results = Evaluator<T>(call_text(function), options_for(target))(inputs);
  for (std::size_t i = 0; i < results.size(); ++i) {
    ASSERT_TRUE(have_same_bits(results[i], expected[i]))
        << std::setprecision(17) << call_text(function) << " in " << kTypeName<T> << " at x = " << inputs.x[i]
        << ", y = " << inputs.y[i] << " is " << results[i] << ", not " << expected[i];
  }
}

class Target : public testing::TestWithParam<std::string> {};

TEST_P(Target, GivesTheInterpretersBits) {
  if (!host_supports(GetParam())) GTEST_SKIP() << "this CPU does not run " << GetParam();
  for (const Function& function : kFunctions) {
    expect_interpreters_bits<float>(function, GetParam());
    expect_interpreters_bits<double>(function, GetParam());
  }
}

INSTANTIATE_TEST_SUITE_P(Math, Target, testing::Values("scalar", "avx2", "avx512"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace lanewise::math_test
