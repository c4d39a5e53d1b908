// What reductions and `fast` kernels promise of floats.

#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "runtime/support.h"

namespace lanewise::testing {
namespace {

class Numbers : public OnTarget {};
LW_ON_EVERY_TARGET(Numbers);

using Floats = std::vector<float>;

Floats noise(std::size_t count) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): tests repeat
  Floats values(count);
  for (float& value : values) value = static_cast<float>(random() % 20001) / 9973 - 1;
  return values;
}

lw_value array_of(float* data, std::span<const std::int64_t> shape, const std::int64_t* strides = nullptr) {
  return {data, LW_F32, static_cast<std::int32_t>(shape.size()), shape.data(), strides};
}

template <class Result>
Result result_of(const Kernel& kernel, std::initializer_list<lw_value> arguments) {
  Result result{};
  const lw_value place{&result, type_of<Result>()};
  throw_if(lw_call(kernel.get(), arguments.begin(), arguments.size(), &place, 1));
  return result;
}

TEST_P(Numbers, TheFirstNanWinsWhereverItIs) {
  constexpr std::array<std::int64_t, 1> kShape{200};
  for (const std::string prefix : {"", "fast "}) {
    const auto reduction = [&](const std::string& type, const std::string& name) {
      return kernel(prefix + "kernel k(x: f32[n]) -> " + type + " { return " + name + "(x) }");
    };
    const std::array extremes{reduction("f32", "min"), reduction("f32", "max")};
    const std::array places{reduction("i64", "argmin"), reduction("i64", "argmax")};
    for (const std::int64_t at : {0, 1, 70, 198}) {
      Floats x = noise(kShape[0]);
      x[at] = x.back() = NAN;
      x[2] = INFINITY;
      x[3] = -INFINITY;
      for (const Kernel& extreme : extremes)
        EXPECT_TRUE(std::isnan(result_of<float>(extreme, {array_of(x.data(), kShape)})));
      for (const Kernel& place : places) EXPECT_EQ(result_of<std::int64_t>(place, {array_of(x.data(), kShape)}), at);
    }
  }
}

TEST_P(Numbers, ASumOfFewOrShortRowsHasTheBitsOfTheFlatArray) {
  constexpr std::int64_t kCount = 60'000;
  Floats x = noise(kCount);
  const auto flat = result_of<float>(kernel("kernel k(x: f32[n]) -> f32 { return sum(x) }"),
                                     {array_of(x.data(), std::array{kCount})});
  EXPECT_NEAR(flat, std::accumulate(x.begin(), x.end(), 0.0), 1e-3);

  const Kernel total = kernel("kernel k(x: f32[a, b, c]) -> f32 { return sum(x) }");
  const std::array<std::int64_t, 3> shapes[] = {{1, 1, kCount}, {kCount, 1, 1}, {2, 10'000, 3}, {30, 2, 1000}};
  for (const auto& shape : shapes) {
    EXPECT_EQ(result_of<float>(total, {array_of(x.data(), shape)}), flat);

    const std::array<std::int64_t, 3> strides{shape[1] * (shape[2] + 1) + 2, shape[2] + 1, 1};
    Floats padded(shape[0] * strides[0], NAN);
    for (std::int64_t k = 0; k < kCount; ++k) {
      const std::int64_t row = k / shape[2];
      padded[row / shape[1] * strides[0] + row % shape[1] * strides[1] + k % shape[2]] = x[k];
    }
    EXPECT_EQ(result_of<float>(total, {array_of(padded.data(), shape, strides.data())}), flat);
  }
}

/// The bits of the result and of `y`, with `x` and `y` that many elements past where they were allocated.
std::vector<std::uint32_t> bits_at(const Kernel& kernel, const Floats& x, std::int64_t x_offset,
                                   std::int64_t y_offset) {
  const std::array shape{std::ssize(x)};
  Floats input(x_offset);
  input.insert(input.end(), x.begin(), x.end());
  Floats output(y_offset + x.size());
  const auto result = result_of<float>(kernel, {array_of(&input[x_offset], shape), array_of(&output[y_offset], shape)});
  std::vector bits{std::bit_cast<std::uint32_t>(result)};
  for (const float value : std::span(output).subspan(y_offset)) bits.push_back(std::bit_cast<std::uint32_t>(value));
  return bits;
}

std::string fast_loop(const std::string& body) {
  return "fast kernel k(x: f32[n], y: out f32[n]) -> f32 {\n var t: f32 = 1\n let d = x[0] + 3\n for i in 0..n { " +
         body + " }\n return t\n}";
}

const char* const kFastBodies[] = {
    "t += x[i]",
    "t += x[i] * x[i]; y[i] = x[i] * 3",
    "t *= 1 + x[i] / 1024",
    "if x[i] > 0 { t -= x[i] }",
    "t += sin(x[i] * 1e4)",
    "t = min(t, x[i] * 0.0)",
    "t += x[i]; y[i] = t",
    "t = 0.9 * t + x[i]; y[i] = t",
    "y[i] = x[i] / d",
    "y[i] = 1 / sqrt(abs(floor(x[i] * 50)))",
};

TEST_P(Numbers, AFastLoopOverBytesLeavesAlikeAtEveryAddress) {
  const Kernel fast = kernel(R"(fast kernel k(x: f32[n], y: out f32[n]) -> f32 {
    var stop: u8[n]
    stop[n - 100] = 1
    for i in 0..n {
      if stop[i] != 0 { break }
      y[i] = 1 / sqrt(x[i] + 2)
    }
    return 0
  })");
  const Floats x = noise(1000);
  std::set<std::vector<std::uint32_t>> results;
  for (std::int64_t offset = 0; offset < 16; ++offset) results.insert(bits_at(fast, x, offset, 15 - offset));
  EXPECT_EQ(results.size(), 1);
}

TEST_P(Numbers, AFastKernelGivesOneResultAtEveryAddress) {
  for (const char* body : kFastBodies) {
    const Kernel fast = kernel(fast_loop(body));
    for (const std::size_t count : {1000, 1531}) {
      const Floats x = noise(count);
      std::set<std::vector<std::uint32_t>> results;
      for (std::int64_t offset = 0; offset < 16; ++offset) results.insert(bits_at(fast, x, offset, 15 - offset));
      EXPECT_EQ(results.size(), 1) << body;
    }
  }
}

TEST_P(Numbers, AFastKernelGivesOneResultOnAnyNumberOfThreads) {
  if (GetParam() == std::string("interp")) GTEST_SKIP() << "the interpreter has one thread";
  const Floats x = noise(700'001);
  for (const char* body : {kFastBodies[0], kFastBodies[1], kFastBodies[2], kFastBodies[8]}) {
    std::set<std::vector<std::uint32_t>> results;
    for (const int threads : {1, 2, 3}) {
      options.threads(threads);
      results.insert(bits_at(kernel(fast_loop(body)), x, threads, 0));
    }
    EXPECT_EQ(results.size(), 1) << body;
  }
}

TEST_P(Numbers, AFastRecurrenceMakesNoNanOfItsOwn) {
  constexpr std::array<std::int64_t, 1> kShape{300};
  const auto outputs = [&](const std::string& body, Floats x) {
    Floats y(x.size());
    result_of<float>(kernel(fast_loop(body)), {array_of(x.data(), kShape), array_of(y.data(), kShape)});
    return y;
  };
  for (const int at : {0, 5, 150, 290}) {
    Floats x(kShape[0], 1e-9F);
    x[at] = INFINITY;
    for (const char* body : {"t = 1e-9 * t + x[i]; y[i] = t", "t = x[i] * t + 1; y[i] = t"}) {
      const Floats y = outputs(body, x);
      EXPECT_EQ(std::ranges::count(y, INFINITY), kShape[0] - at) << body;
    }
  }
  const Floats zeros(kShape[0]);
  EXPECT_EQ(outputs("t = 1e20 * (i == 0 ? 0 : 1) * t + x[i]; y[i] = t", zeros), zeros);
  Floats tiny(kShape[0], 1e-9F);
  tiny[0] = INFINITY;
  EXPECT_EQ(outputs("t *= x[i]; y[i] = t", tiny), Floats(kShape[0], INFINITY));
}

TEST_P(Numbers, AFastProductKeepsAnInfinityAndAZero) {
  constexpr std::array<std::int64_t, 1> kShape{500'000};
  Floats y(kShape[0]);
  for (const char* body : {"t *= x[i]", "t *= x[i]; y[i] = 1"}) {
    const Kernel product = kernel(fast_loop(body));
    for (const auto& [first, rest] : {std::pair(INFINITY, 0.001F), std::pair(0.0F, 1000.0F)}) {
      Floats x(kShape[0], rest);
      x[0] = first;
      EXPECT_EQ(result_of<float>(product, {array_of(x.data(), kShape), array_of(y.data(), kShape)}), first) << body;
    }
  }
}

}  // namespace
}  // namespace lanewise::testing
