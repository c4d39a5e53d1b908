// Arguments on which to judge a math function.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <type_traits>
#include <vector>

#include "math/functions.h"

namespace lanewise::math_test {

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// Functions of one argument ignore `y`.
template <class T>
struct Inputs {
  std::vector<T> x;
  std::vector<T> y;

  void add(T first, T second) {
    x.push_back(first);
    y.push_back(second);
  }
};

/// Every pair of: the values that C has rules for, the ends of each range, and the neighbours of those.
template <class T>
Inputs<T> edge_inputs(const Function& function) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> edges{0, 0.5, 1, 2, 3, Limits::min(), Limits::max(), 1 / Limits::epsilon(), Limits::quiet_NaN()};
  if (function.binary == nullptr) {
    const T overflow = std::log(Limits::max());
    edges.insert(edges.end(), {overflow, overflow + std::numbers::ln2_v<T>, std::log(Limits::min()),
                               std::log(Limits::denorm_min()), Limits::max_exponent, Limits::min_exponent - 1,
                               Limits::min_exponent - Limits::digits, std::numbers::pi_v<T> / 2, 0x1p16, 0x1p40});
    // Where a square overflows, and where atanh changes its method.
    edges.insert(edges.end(), {std::sqrt(Limits::max()), 1 - 2 * Limits::epsilon()});
    // The number of each type that lies nearest to a multiple of pi / 2.
    edges.push_back(static_cast<T>(sizeof(T) == 4 ? 16367173 * 0x1p72 : 6381956970095103 * 0x1p797));
  }
  std::vector<T> values{std::bit_cast<T>(~Bits<T>{0}), Limits::signaling_NaN()};
  for (const T edge : edges) {
    for (const T value : {std::nextafter(edge, T{0}), edge, std::nextafter(edge, Limits::infinity())}) {
      values.insert(values.end(), {value, -value});
    }
  }
  Inputs<T> inputs;
  for (const T x : values) {
    for (const T y : function.binary == nullptr ? std::vector<T>{0} : values) inputs.add(x, y);
  }
  return inputs;
}

/// A seeded mixture, so that ordinary and rare arguments share vectors.
template <class T>
class Sampler {
 public:
  explicit Sampler(const Function& function) : function_(function) {}

  Inputs<T> take(std::size_t count) {
    Inputs<T> inputs;
    while (inputs.x.size() < count) {
      const T x = argument();
      inputs.add(x, function_.binary == nullptr ? T{0} : second_argument(x));
    }
    return inputs;
  }

 private:
  using Limits = std::numeric_limits<T>;

  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(random_() >> 11) * 0x1p-53;
  }
  double any_scale(double low, double high) { return between(-1, 1) * std::exp2(between(low, high)); }

  T argument() {
    // Exponentials overflow an f32 eight times as soon.
    const double reach = sizeof(T) == 4 && function_.reach > 500 ? function_.reach / 7 : function_.reach;
    switch (random_() % 8) {
      case 0: return std::bit_cast<T>(static_cast<Bits<T>>(random_()));
      case 1: return static_cast<T>(any_scale(-Limits::digits, Limits::digits));
      case 2: return static_cast<T>(1 + any_scale(-Limits::digits, 0));
      case 3: return static_cast<T>(std::round(any_scale(0, Limits::digits)) * std::numbers::pi / 2);
      case 4: return static_cast<T>(between(-reach, reach));
      case 5: return static_cast<T>(random_() % 8 == 0 ? any_scale(-Limits::digits, 2) * Limits::min() : between(0, 1));
      default: return static_cast<T>(between(-2, 2));
    }
  }

  T second_argument(T x) {
    if (random_() % 4 == 0) return argument();
    if (function_.name != "pow") return static_cast<T>(x * between(-3, 3));
    // Spreads the results over the whole range, where the logarithm's error is magnified most.
    const double exponent = between(Limits::min_exponent - Limits::digits - 2, Limits::max_exponent + 2);
    const double y = exponent / std::log2(std::abs(x));
    return static_cast<T>(x < 0 ? std::round(y) : y);
  }

  Function function_;
  std::mt19937_64 random_{2718};
};

}  // namespace lanewise::math_test
