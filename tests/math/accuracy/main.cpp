// Measures the largest error of each math function over far more inputs than the tests have time for.
//
// MPFR takes microseconds for one value, so a quick reference of higher precision screens every input, and MPFR
// judges only those that may be the worst so far.

#include <cmath>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "math/evaluate.h"

namespace lanewise::math_test {
namespace {

constexpr std::size_t kBatch = std::size_t{1} << 14;
constexpr std::size_t kSamples = std::size_t{1} << 25;

/// Finds the result that differs most from the f64 function, whose own error is under 10^-8 of an f32's last place.
std::string screening_source(const Function& function) {
  return "fn narrow(x: f32) -> f32 { return " + call_text(function) + " }\n" +  //
         "fn wide(x: f64) -> f64 { return " + call_text(function) + " }\n" + R"(
    fn screen(value: f32, truth: f64) -> f64 {
      let got = min(abs(f64(value)), 0x1p128)
      let wanted = min(abs(truth), 0x1p128)
      let binade = from_bits(to_bits(clamp(wanted, 0x1p-126, 0x1p127)) & 0x7FF0_0000_0000_0000)
      let error = abs(got - wanted) / binade * 0x1p23
      let has_wrong_sign = i64(to_bits(f64(value)) ^ to_bits(truth)) < 0
      if isnan(value) || isnan(truth) { return isnan(value) == isnan(truth) ? 0 : inf }
      return has_wrong_sign ? inf : error
    }

    kernel worst_of(first: u32, count: i64) -> (f32, f32) {
      var largest = -1.0
      var place = 0
      for i in 0..count {
        let x = from_bits(first + u32(i))
        let error = screen(narrow(x), wide(x))
        if error > largest {
          largest = error
          place = i
        }
      }
      let x = from_bits(first + u32(place))
      return x, narrow(x)
    })";
}

Worst sweep(const Function& function) {
  constexpr std::int64_t kChunk = 1 << 20;
  const Kernel kernel = compile(screening_source(function)).kernel("worst_of");
  const auto worst_of = kernel.typed<std::tuple<float, float>(std::uint32_t, std::int64_t)>();
  Worst worst;
  for (std::int64_t first = 0; first < std::int64_t{1} << 32; first += kChunk) {
    const auto [x, value] = worst_of(static_cast<std::uint32_t>(first), kChunk);
    worst.judge(function, x, 0.0F, value);
  }
  return worst;
}

/// The C library's long double function.
long double quick_value(const Function& function, long double x, long double y) {
  static const std::map<std::string_view, long double (*)(long double)> unary{
      {"exp", expl},     {"exp2", exp2l},   {"expm1", expm1l}, {"log", logl},    {"log2", log2l}, {"log10", log10l},
      {"log1p", log1pl}, {"sin", sinl},     {"cos", cosl},     {"tan", tanl},    {"asin", asinl}, {"acos", acosl},
      {"atan", atanl},   {"sinh", sinhl},   {"cosh", coshl},   {"tanh", tanhl},  {"cbrt", cbrtl}, {"erf", erfl},
      {"erfc", erfcl},   {"asinh", asinhl}, {"acosh", acoshl}, {"atanh", atanhl}};
  static const std::map<std::string_view, long double (*)(long double, long double)> binary{
      {"atan2", atan2l}, {"pow", powl}, {"hypot", hypotl}};
  return function.binary != nullptr ? binary.at(function.name)(x, y) : unary.at(function.name)(x);
}

template <class T>
Worst sample(const Function& function) {
  const Evaluator<T> evaluate(call_text(function), {});
  Sampler<T> sampler(function);
  Worst worst;
  for (std::size_t done = 0; done < kSamples; done += kBatch) {
    const Inputs<T> inputs = done == 0 ? edge_inputs<T>(function) : sampler.take(kBatch);
    const std::vector<T> results = evaluate(inputs);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (ulp_error(results[i], quick_value(function, inputs.x[i], inputs.y[i])) <= worst.error) continue;
      worst.judge(function, inputs.x[i], inputs.y[i], results[i]);
    }
  }
  return worst;
}

/// Prints one line, and says whether the function kept its bound.
bool measure(const Function& function, std::string_view type) {
  const bool sweeps = type == "f32" && function.binary == nullptr;
  const Worst worst = sweeps ? sweep(function) : type == "f32" ? sample<float>(function) : sample<double>(function);
  std::printf("%-6s %.3f ULP (bound %.1f, %s) at %a", std::string(function.name).c_str(), worst.error, function.bound,
              sweeps ? "all inputs" : "sampled", worst.x);
  if (function.binary != nullptr) std::printf(", %a", worst.y);
  std::printf("\n");
  std::fflush(stdout);
  return worst.error <= function.bound;
}

int run(const std::vector<std::string_view>& arguments) {
  if (arguments.empty() || (arguments[0] != "f32" && arguments[0] != "f64")) {
    std::fprintf(stderr, "usage: math_accuracy f32|f64 [FUNCTION]...\n");
    return 2;
  }
  std::vector<Function> chosen;
  for (const std::string_view name : std::span(arguments).subspan(1)) {
    const auto* found = std::ranges::find(kFunctions, name, &Function::name);
    if (found == kFunctions.end()) {
      std::fprintf(stderr, "error: there is no math function named '%s'\n", std::string(name).c_str());
      return 2;
    }
    chosen.push_back(*found);
  }
  if (chosen.empty()) chosen.assign(kFunctions.begin(), kFunctions.end());

  bool passed = true;
  for (const Function& function : chosen) passed &= measure(function, arguments[0]);
  return passed ? 0 : 1;
}

}  // namespace
}  // namespace lanewise::math_test

int main(int argc, char** argv) {
  try {
    return lanewise::math_test::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
