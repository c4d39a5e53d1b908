#include "elements.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "lanewise/lanewise.h"

namespace lanewise::bench {
namespace {

/// Longer arrays repeat. That is quick to fill, and still far more than a branch predictor can learn.
constexpr std::size_t kRandomElements = std::size_t{1} << 20;
constexpr std::size_t kSamples = std::size_t{1} << 15;

/// Calls `action` with a zero of the C++ type.
template <class Action>
void with_type(std::int32_t type, Action action) {
  switch (type) {
    case LW_I8: return action(std::int8_t{});
    case LW_I16: return action(std::int16_t{});
    case LW_I32: return action(std::int32_t{});
    case LW_I64: return action(std::int64_t{});
    case LW_U16: return action(std::uint16_t{});
    case LW_U32: return action(std::uint32_t{});
    case LW_U64: return action(std::uint64_t{});
    case LW_F32: return action(float{});
    case LW_F64: return action(double{});
    default: return action(std::uint8_t{});
  }
}

struct Range {
  /// From one number, or `low..high`.
  explicit Range(const std::string& text) {
    const std::size_t dots = text.find("..");
    low = std::stod(text.substr(0, dots));
    high = dots == std::string::npos ? low : std::stod(text.substr(dots + 2));
  }

  template <class T>
  T draw(std::mt19937_64& random) const {
    const double value = low + (high - low) * std::generate_canonical<double, 53>(random);
    return static_cast<T>(std::is_integral_v<T> ? std::floor(value) : value);
  }

  double low;
  double high;
};

template <class T>
void fill_uniformly(std::span<T> elements, const Range& range, std::mt19937_64& random) {
  for (std::size_t k = 0; k < elements.size(); ++k) {
    elements[k] = k < kRandomElements ? range.draw<T>(random) : elements[k - kRandomElements];
  }
}

/// `setting` is `walk(start,low..high)`.
template <class T>
void fill_by_steps(std::span<T> elements, const std::string& setting, std::mt19937_64& random) {
  const Range steps(setting.substr(setting.find(',') + 1));
  auto value = static_cast<T>(std::stod(setting.substr(setting.find('(') + 1)));
  for (T& element : elements) {
    element = value;
    value += steps.draw<T>(random);
  }
}

void fill_flags(std::span<std::byte> data, int flags_per_byte, double percent, std::mt19937_64& random) {
  std::bernoulli_distribution is_set(percent / 100);
  for (std::byte& flags : data) {
    flags = {};
    for (int k = 0; k < flags_per_byte; ++k) flags |= static_cast<std::byte>(is_set(random)) << k;
  }
}

}  // namespace

void fill(std::span<std::byte> data, std::int32_t type, const std::string& setting, std::size_t seed) {
  if (setting.empty()) {
    std::ranges::fill(data, std::byte{});
    return;
  }
  std::mt19937_64 random(seed);
  if (setting.ends_with('%')) return fill_flags(data, type == LW_BIT ? 8 : 1, std::stod(setting), random);
  with_type(type, [&]<class T>(T) {
    const std::span<T> elements(reinterpret_cast<T*>(data.data()), data.size() / sizeof(T));
    if (setting.starts_with("walk(")) {
      fill_by_steps(elements, setting, random);
    } else {
      fill_uniformly(elements, Range(setting), random);
    }
  });
}

void append_samples(std::span<const std::byte> data, std::int32_t type, std::vector<double>& samples) {
  with_type(type, [&]<class T>(T) {
    const std::span<const T> elements(reinterpret_cast<const T*>(data.data()), data.size() / sizeof(T));
    for (std::size_t at = 0; at < elements.size(); at += elements.size() / kSamples + 1) {
      samples.push_back(static_cast<double>(elements[at]));
    }
  });
}

}  // namespace lanewise::bench
