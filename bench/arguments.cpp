#include "arguments.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <sstream>

#include "elements.h"

namespace lanewise::bench {
namespace {

constexpr std::size_t kPageBytes = 4096;

/// A dimension adds and subtracts sizes and numbers.
std::int64_t evaluate(const std::string& dimension, const std::map<std::string, std::int64_t>& sizes) {
  std::istringstream terms(dimension);
  std::int64_t total = 0;
  std::int64_t sign = 1;
  for (std::string term; terms >> term;) {
    if (term == "+" || term == "-") {
      sign = term == "+" ? 1 : -1;
    } else {
      total += sign * (sizes.contains(term) ? sizes.at(term) : std::stoll(term));
    }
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

void Arguments::add(std::int32_t type, std::vector<std::int64_t> shape, bool is_output, const std::string& setting) {
  std::size_t count = 1;
  for (std::int64_t extent : shape) count *= extent;
  const std::size_t bytes = type == LW_BIT ? (count + 7) / 8 : count * lw_type_size(type);
  // Aligned as `malloc` aligns, and staggered, so that arrays do not compete for the same cache sets.
  const std::size_t offset = (16 + 576 * buffers_.size()) % kPageBytes;
  Buffer& buffer = buffers_.emplace_back(
      Buffer{std::vector<std::byte>(bytes + kPageBytes), {}, std::move(shape), setting, is_output});
  const auto address = reinterpret_cast<std::uintptr_t>(buffer.storage.data());
  buffer.data = std::span(buffer.storage).subspan((offset - address) % kPageBytes, bytes);
  fill(buffer.data, type, setting, buffers_.size());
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
  is_short_call_ = integers.size() <= 8 && floats.size() <= 4;
  fits_call_ = integers.size() <= integers_.size() && floats.size() <= floats_.size();
  if (!fits_call_) return;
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

void Arguments::restore_outputs() {
  for (std::size_t k = 0; k < buffers_.size(); ++k) {
    if (buffers_[k].is_output) fill(buffers_[k].data, values_[k].type, buffers_[k].setting, k + 1);
  }
}

std::vector<double> Arguments::sample_outputs() const {
  std::vector<double> samples;
  for (std::size_t k = 0; k < buffers_.size(); ++k) {
    if (buffers_[k].is_output) append_samples(buffers_[k].data, values_[k].type, samples);
  }
  return samples;
}

}  // namespace lanewise::bench
