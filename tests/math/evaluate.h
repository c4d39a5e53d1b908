// Runs a built-in function over arrays, through the public API.
#pragma once

#include <bit>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "lanewise/lanewise.hpp"
#include "math/functions.h"
#include "math/inputs.h"

namespace lanewise::math_test {

template <class T>
constexpr const char* kTypeName = sizeof(T) == 4 ? "f32" : "f64";

/// `expression` speaks of the arrays x and y.
template <class T>
class Evaluator {
 public:
  Evaluator(const std::string& expression, const Options& options) : kernel_(compile_kernel(expression, options)) {}

  std::vector<T> operator()(const Inputs<T>& inputs) const {
    std::vector<T> results(inputs.x.size());
    kernel_(inputs.x, inputs.y, results);
    return results;
  }

 private:
  static Kernel compile_kernel(const std::string& expression, const Options& options) {
    const std::string array = std::string(kTypeName<T>) + "[n]";
    const std::string parameters = "x: " + array + ", y: " + array + ", z: out " + array;
    return compile("kernel apply(" + parameters + ") { z = " + expression + " }", options).kernel("apply");
  }

  TypedKernel<void(std::span<const T>, std::span<const T>, std::span<T>)> kernel_;
};

inline Options options_for(const std::string& target) {
  Options options;
  options.target(target).set("verify", "true");
  return options;
}

/// All NaNs count as one.
template <class T>
bool have_same_bits(T a, T b) {
  return (std::isnan(a) && std::isnan(b)) || std::bit_cast<Bits<T>>(a) == std::bit_cast<Bits<T>>(b);
}

inline std::string call_text(const Function& function) {
  return std::string(function.name) + (function.binary != nullptr ? "(x, y)" : "(x)");
}

/// The largest error that MPFR has confirmed so far, and where.
struct Worst {
  double error = 0;
  double x = 0;
  double y = 0;

  template <class T>
  void judge(const Function& function, T first, T second, T value) {
    const double found = ulp_error(value, true_value(function, first, second));
    if (found > error) *this = {found, first, second};
  }
};

}  // namespace lanewise::math_test
