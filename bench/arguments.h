#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>

#include "lanewise/lanewise.hpp"
#include "workload.h"

namespace lanewise::bench {

/// A workload's data, which all contestants share.
class Arguments {
 public:
  /// `length` replaces the size `n`.
  Arguments(const Workload& workload, const Kernel& kernel, std::optional<std::int64_t> length = {});

  std::int64_t length() const { return sizes_.at("n"); }
  std::size_t bytes() const;

  void call(const Kernel& kernel) const {
    throw_if(lw_call(kernel.get(), values_.data(), parameter_count_, values_.data() + parameter_count_,
                     values_.size() - parameter_count_));
  }

  /// The nanoseconds of a call, on average over a short sample.
  double time(const Kernel& kernel) const;

  /// Calls a C function that takes the kernel's parameters, then the sizes in the workload's order, then a pointer for
  /// each result. The System V ABI passes integers and floats in separate rows, so one signature serves them all.
  void call(void* function) const {
    // Most functions are spared the cost of pushing arguments that they do not have.
    if (is_short_call_) return call(function, std::make_index_sequence<8>(), std::make_index_sequence<4>());
    if (!fits_call_) throw std::invalid_argument("a C function is not given so many arguments here");
    call(function, std::make_index_sequence<kMostIntegers>(), std::make_index_sequence<kMostFloats>());
  }

  void clear_outputs();
  /// Gives the writable arrays the values that they started with.
  void restore_outputs();
  /// The results, and up to some thousands of elements from all over each written array.
  std::vector<double> sample_outputs() const;

 private:
  static constexpr std::size_t kMostIntegers = 16;
  static constexpr std::size_t kMostFloats = 8;

  struct Buffer {
    std::vector<std::byte> storage;
    std::span<std::byte> data;
    std::vector<std::int64_t> shape;
    std::string setting;
    bool is_output = false;
  };

  template <std::size_t... Integer, std::size_t... Float>
  void call(void* function, std::index_sequence<Integer...>, std::index_sequence<Float...>) const {
    using Function = void (*)(decltype(std::uint64_t{Integer})..., decltype(static_cast<double>(Float))...);
    reinterpret_cast<Function>(function)(integers_[Integer]..., floats_[Float]...);
  }

  void add(std::int32_t type, std::vector<std::int64_t> shape, bool is_output, const std::string& setting);
  void prepare_registers(const Workload& workload);

  std::map<std::string, std::int64_t> sizes_;
  std::size_t parameter_count_;
  std::vector<Buffer> buffers_;
  std::vector<lw_value> values_;
  std::array<std::uint64_t, kMostIntegers> integers_{};
  std::array<double, kMostFloats> floats_{};
  bool is_short_call_ = true;
  bool fits_call_ = true;
};

}  // namespace lanewise::bench
