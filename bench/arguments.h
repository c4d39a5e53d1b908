#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>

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
    using Word = std::uint64_t;
    using Any = void (*)(Word, Word, Word, Word, Word, Word, Word, Word, double, double, double, double);
    if (!fits_registers_) throw std::invalid_argument("a C function is not given so many arguments here");
    const auto& n = integers_;
    const auto& x = floats_;
    reinterpret_cast<Any>(function)(n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], x[0], x[1], x[2], x[3]);
  }

  void clear_outputs();
  /// The results, and up to some thousands of elements from all over each written array.
  std::vector<double> sample_outputs() const;

 private:
  struct Buffer {
    std::vector<std::byte> storage;
    std::span<std::byte> data;
    std::vector<std::int64_t> shape;
    bool is_output = false;
  };

  void add(std::int32_t type, std::vector<std::int64_t> shape, bool is_output, const std::string& range);
  void prepare_registers(const Workload& workload);

  std::map<std::string, std::int64_t> sizes_;
  std::size_t parameter_count_;
  std::vector<Buffer> buffers_;
  std::vector<lw_value> values_;
  std::array<std::uint64_t, 8> integers_{};
  std::array<double, 4> floats_{};
  bool fits_registers_ = true;
};

}  // namespace lanewise::bench
