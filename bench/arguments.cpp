#include "arguments.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstring>
#include <random>
#include <sstream>

namespace lanewise::bench {
namespace {

constexpr std::size_t kPageBytes = 4096;
/// Longer arrays repeat. That is quick to fill, and still far more than a branch predictor can learn.
constexpr std::size_t kRandomElements = std::size_t{1} << 20;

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

/// `range` is one number, or `low..high`.
void fill(std::span<std::byte> data, std::int32_t type, const std::string& range, std::size_t seed) {
  const std::size_t dots = range.find("..");
  const double low = std::stod(range.substr(0, dots));
  const double high = dots == std::string::npos ? low : std::stod(range.substr(dots + 2));
  std::mt19937_64 random(seed);
  with_type(type, [&]<class T>(T) {
    const std::span<T> elements(reinterpret_cast<T*>(data.data()), data.size() / sizeof(T));
    for (std::size_t k = 0; k < std::min(elements.size(), kRandomElements); ++k) {
      const double value = low + (high - low) * std::generate_canonical<double, 53>(random);
      elements[k] = static_cast<T>(std::is_integral_v<T> ? std::floor(value) : value);
    }
    for (std::size_t k = kRandomElements; k < elements.size(); ++k) elements[k] = elements[k - kRandomElements];
  });
}

/// A dimension is a sum of sizes and numbers.
std::int64_t evaluate(const std::string& dimension, const std::map<std::string, std::int64_t>& sizes) {
  std::istringstream terms(dimension);
  std::int64_t total = 0;
  for (std::string term; terms >> term;) {
    if (term != "+") total += sizes.contains(term) ? sizes.at(term) : std::stoll(term);
  }
  return total;
}

}  // namespace

Arguments::Arguments(const Workload& workload, const Kernel& kernel, std::optional<std::int64_t> length)
    : parameter_count_(kernel.parameters().size()) {
  std::map<std::string, std::string> ranges;
  for (const auto& setting : workload.settings) {
    const auto is_named = [&](const lw_parameter& parameter) { return parameter.name == setting.first; };
    if (std::ranges::any_of(kernel.parameters(), is_named)) {
      ranges.insert(setting);
    } else {
      sizes_[setting.first] = std::stoll(setting.second);
    }
  }
  if (length) sizes_["n"] = *length;

  for (const lw_parameter& parameter : kernel.parameters()) {
    std::vector<std::int64_t> shape;
    for (const char* dimension : std::span(parameter.dimensions, parameter.rank))
      shape.push_back(evaluate(dimension, sizes_));
    add(parameter.type, std::move(shape), parameter.mode != LW_MODE_IN, ranges[parameter.name]);
  }
  for (std::int32_t type : kernel.result_types()) add(type, {}, true, "");
  prepare_registers(workload);
}

void Arguments::add(std::int32_t type, std::vector<std::int64_t> shape, bool is_output, const std::string& range) {
  std::size_t bytes = lw_type_size(type);
  for (std::int64_t extent : shape) bytes *= extent;
  // Aligned as `malloc` aligns, and staggered, so that arrays do not compete for the same cache sets.
  const std::size_t offset = (16 + 576 * buffers_.size()) % kPageBytes;
  Buffer& buffer =
      buffers_.emplace_back(Buffer{std::vector<std::byte>(bytes + kPageBytes), {}, std::move(shape), is_output});
  const auto address = reinterpret_cast<std::uintptr_t>(buffer.storage.data());
  buffer.data = std::span(buffer.storage).subspan((offset - address) % kPageBytes, bytes);
  if (!range.empty()) fill(buffer.data, type, range, buffers_.size());
  values_.push_back(
      {buffer.data.data(), type, static_cast<std::int32_t>(buffer.shape.size()), buffer.shape.data(), nullptr});
}

void Arguments::prepare_registers(const Workload& workload) {
  std::vector<std::uint64_t> integers;
  std::vector<double> floats;
  for (const lw_value& value : std::span(values_).first(parameter_count_)) {
    auto bits = reinterpret_cast<std::uint64_t>(value.data);
    if (value.rank == 0) {
      bits = 0;
      std::memcpy(&bits, value.data, lw_type_size(value.type));
    }
    if (value.rank == 0 && (value.type == LW_F32 || value.type == LW_F64)) {
      floats.push_back(std::bit_cast<double>(bits));
    } else {
      integers.push_back(bits);
    }
  }
  for (const auto& [name, text] : workload.settings) {
    if (sizes_.contains(name)) integers.push_back(sizes_.at(name));
  }
  for (const lw_value& result : std::span(values_).subspan(parameter_count_)) {
    integers.push_back(reinterpret_cast<std::uint64_t>(result.data));
  }
  fits_registers_ = integers.size() <= integers_.size() && floats.size() <= floats_.size();
  if (!fits_registers_) return;
  std::ranges::copy(integers, integers_.begin());
  std::ranges::copy(floats, floats_.begin());
}

double Arguments::time(const Kernel& kernel) const {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kSample{150};
  constexpr int kCallsPerReading = 4;
  call(kernel);
  const Clock::time_point start = Clock::now();
  for (int calls = kCallsPerReading;; calls += kCallsPerReading) {
    for (int k = 0; k < kCallsPerReading; ++k) call(kernel);
    const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
    if (elapsed >= kSample) return elapsed.count() / calls;
  }
}

std::size_t Arguments::bytes() const {
  std::size_t total = 0;
  for (const Buffer& buffer : buffers_) total += buffer.data.size();
  return total;
}

void Arguments::clear_outputs() {
  for (const Buffer& buffer : buffers_) {
    if (buffer.is_output) std::memset(buffer.data.data(), 0, buffer.data.size());
  }
}

std::vector<double> Arguments::sample_outputs() const {
  constexpr std::size_t kSamples = 1 << 15;
  std::vector<double> samples;
  for (std::size_t k = 0; k < buffers_.size(); ++k) {
    if (!buffers_[k].is_output) continue;
    with_type(values_[k].type, [&]<class T>(T) {
      const std::size_t count = buffers_[k].data.size() / sizeof(T);
      for (std::size_t at = 0; at < count; at += count / kSamples + 1) {
        samples.push_back(static_cast<double>(static_cast<const T*>(values_[k].data)[at]));
      }
    });
  }
  return samples;
}

}  // namespace lanewise::bench
