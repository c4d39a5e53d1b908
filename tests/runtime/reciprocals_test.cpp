// Division without the divider, against the divider.

#include <bit>
#include <cmath>
#include <random>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

constexpr std::size_t kLength = 4096;

template <class Float>
using Bits = std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>;

template <class Float>
std::string with_type(std::string source) {
  for (std::size_t at = 0; (at = source.find('T')) != std::string::npos;)
    source.replace(at, 1, sizeof(Float) == 4 ? "f32" : "f64");
  return source;
}

/// Any fraction, or one that is nearly all ones or all zeros, which is where reciprocals round worst.
template <class Float>
Float in_octave(std::mt19937_64& random, int exponent) {
  constexpr std::uint64_t kFraction = (std::uint64_t{1} << (std::numeric_limits<Float>::digits - 1)) - 1;
  const std::uint64_t choices[] = {random(), random(), random() % 8, ~(random() % 8)};
  const auto fraction = static_cast<Bits<Float>>(choices[random() % 4] & kFraction);
  return std::ldexp(std::bit_cast<Float>(std::bit_cast<Bits<Float>>(Float{1}) | fraction), exponent);
}

class Reciprocals : public OnTarget {
 protected:
  template <class Float>
  void expect_exact_quotients() {
    options.set("tune-for", "intel");
    const Kernel divide = kernel(with_type<Float>("kernel k(x: T[n], d: T, y: out T[n]) { y = x / d }"));
    const int most = std::numeric_limits<Float>::max_exponent;
    const auto exponent_within = [&](int reach) { return static_cast<int>(random_() % (2 * reach + 1)) - reach; };
    std::vector<Float> x(kLength);
    std::vector<Float> y(kLength);
    for (int round = 0; round < 200; ++round) {
      const Float d = in_octave<Float>(random_, exponent_within(round % 4 == 0 ? most + 20 : most / 4 + 1));
      const int exponent = exponent_within(most + 20);
      for (Float& value : x) value = (random_() % 2 == 0 ? 1 : -1) * in_octave<Float>(random_, exponent);
      for (const Float special : {0.0F, -0.0F, INFINITY}) x[random_() % kLength] = special;
      const Float divisor = round % 10 == 9 ? -d : d;
      divide.typed<void(std::span<const Float>, Float, std::span<Float>)>()(x, divisor, y);
      for (std::size_t i = 0; i < kLength; ++i) {
        const Float expected = x[i] / divisor;
        if (std::isnan(expected) && std::isnan(y[i])) continue;
        ASSERT_EQ(std::bit_cast<Bits<Float>>(y[i]), std::bit_cast<Bits<Float>>(expected)) << x[i] << " / " << divisor;
      }
    }
  }

  template <class Float>
  void expect_close_inverse_roots() {
    using Limits = std::numeric_limits<Float>;
    const Kernel invert = kernel(with_type<Float>("fast kernel k(x: T[n], y: out T[n]) { y = 1 / sqrt(x) }"));
    std::vector<Float> x(16 * kLength);
    std::vector<Float> y(x.size());
    for (Float& value : x) value = in_octave<Float>(random_, static_cast<int>(random_() % 250) - 125);
    x[100] = 0;
    x[1000] = Limits::infinity();
    x[2000] = -1;
    x[3000] = Limits::denorm_min();
    invert.typed<void(std::span<const Float>, std::span<Float>)>()(x, y);
    EXPECT_EQ(y[100], Limits::infinity());
    EXPECT_EQ(y[1000], 0);
    EXPECT_TRUE(std::isnan(y[2000]));
    for (std::size_t i = 2001; i < x.size(); ++i) {
      const long double exact = 1 / std::sqrt(static_cast<long double>(x[i]));
      ASSERT_LE(std::abs(y[i] - exact), 2 * std::ldexp(Limits::epsilon(), std::ilogb(exact))) << x[i];
    }
  }

  std::mt19937_64 random_{1};
};

TEST_P(Reciprocals, DivideExactlyByAnInvariant) {
  expect_exact_quotients<float>();
  expect_exact_quotients<double>();
}

TEST_P(Reciprocals, KeepFastInverseRootsWithinTwoUlp) {
  expect_close_inverse_roots<float>();
  expect_close_inverse_roots<double>();
}

LW_ON_EVERY_TARGET(Reciprocals);

}  // namespace
}  // namespace lanewise::testing
