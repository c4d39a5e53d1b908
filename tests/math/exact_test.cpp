// The functions that have one right answer, against C's functions and NumPy's definitions.

#include <gtest/gtest.h>

#include <cmath>
#include <ios>
#include <string>
#include <vector>

#include "math/evaluate.h"

namespace lanewise::math_test {
namespace {

// Of two equal operands, which may be zeros of either sign, NumPy's `maximum` and `minimum` give the second.
template <class T>
T maximum(T a, T b) {
  return std::isnan(a) || a > b ? a : b;
}

template <class T>
T minimum(T a, T b) {
  return std::isnan(a) || a < b ? a : b;
}

template <class T>
T clip(T x, T low, T high) {
  return minimum(maximum(x, low), high);
}

template <class T>
T floored_remainder(T a, T b) {
  const T rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(T{0}, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T>
T floor_divide(T a, T b) {
  if (b == 0) return a / b;
  const T rest = std::fmod(a, b);
  T quotient = (a - rest) / b;
  if (rest != 0 && (rest < 0) != (b < 0)) quotient -= 1;
  if (quotient == 0) return std::copysign(T{0}, a / b);
  const T whole = std::floor(quotient);
  return quotient - whole > T{0.5} ? whole + 1 : whole;
}

template <class T>
struct Case {
  const char* expression;
  T (*expected)(T x, T y);
};

template <class T>
std::vector<Case<T>> cases() {
  return {
      {"sign(x)", [](T x, T) -> T { return x > 0    ? 1
                                           : x < 0  ? -1
                                           : x == 0 ? 0
                                                    : x; }},
      {"where(signbit(x), 1, 0)", [](T x, T) -> T { return std::signbit(x) ? 1 : 0; }},
      {"nextafter(x, y)", [](T x, T y) { return std::nextafter(x, y); }},
      {"maximum(x, y)", maximum<T>},
      {"minimum(x, y)", minimum<T>},
      // C's differ by library for two zeros and for a signalling NaN.
      {"fmax(x, y)", [](T x, T y) { return std::isnan(y) || x >= y ? x : y; }},
      {"fmin(x, y)", [](T x, T y) { return std::isnan(y) || x <= y ? x : y; }},
      {"clip(x, y, 1)", [](T x, T y) { return clip<T>(x, y, 1); }},
      {"clip(x, 0, y)", [](T x, T y) { return clip<T>(x, 0, y); }},
      {"clip(x, -y, y)", [](T x, T y) { return clip<T>(x, -y, y); }},
      {"remainder(x, y)", floored_remainder<T>},
      {"floor_divide(x, y)", floor_divide<T>},
  };
}

template <class T>
Inputs<T> test_inputs() {
  const Function& binary = *std::ranges::find(kFunctions, "hypot", &Function::name);
  Inputs<T> inputs = edge_inputs<T>(binary);
  const Inputs<T> samples = Sampler<T>(binary).take(2001);
  for (std::size_t i = 0; i < samples.x.size(); ++i) {
    const T y = samples.y[i];
    inputs.add(samples.x[i], y);

    // Quotients of every size at and beside a whole number, which rounding may carry across it.
    const int octave = static_cast<int>(i % (std::numeric_limits<T>::digits + 4));
    int ignored = 0;
    const T multiple = y * std::round(std::ldexp(std::frexp(samples.x[i], &ignored), octave));
    for (const T x : {std::nextafter(multiple, T{0}), multiple, std::nextafter(multiple, 2 * multiple)})
      inputs.add(x, y);
  }
  return inputs;
}

template <class T>
void expect_exact(const std::string& target) {
  const Inputs<T> inputs = test_inputs<T>();
  for (const Case<T>& each : cases<T>()) {
    const std::vector<T> results = Evaluator<T>(each.expression, options_for(target))(inputs);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const T expected = each.expected(inputs.x[i], inputs.y[i]);
      if (have_same_bits(results[i], expected)) continue;
      ADD_FAILURE() << std::hexfloat << each.expression << " in " << kTypeName<T> << " at x = " << inputs.x[i]
                    << ", y = " << inputs.y[i] << " is " << results[i] << ", not " << expected;
      break;
    }
  }
}

class ExactFunctions : public testing::TestWithParam<std::string> {};

TEST_P(ExactFunctions, GiveTheBitsOfTheirDefinitions) {
  if (!host_supports(GetParam())) GTEST_SKIP() << "this CPU does not run " << GetParam();
  expect_exact<float>(GetParam());
  expect_exact<double>(GetParam());
}

INSTANTIATE_TEST_SUITE_P(Math, ExactFunctions, testing::Values("interp", "scalar", "avx2", "avx512"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace lanewise::math_test
