#pragma once

#include <lanewise/lanewise.hpp>
#include <map>

#include "cli/arrays/array.h"

namespace lanewise::cli {

/// The arguments and results of one call.
class Call {
 public:
  /// Allocates the results, and the `out` arrays that `given` leaves out.
  Call(const Kernel& kernel, const std::map<std::string, Array>& given);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// `kernel` may be the same one compiled with other options.
  void run(const Kernel& kernel) const { kernel.call(argument_values_, result_values_); }

  const std::vector<Array>& arguments() const { return arguments_; }
  const std::vector<Array>& results() const { return results_; }

 private:
  void find_bit_lengths(const Kernel& kernel);
  lw_value value_of(const Array& array);

  std::vector<Array> arguments_;
  std::vector<Array> results_;
  std::vector<Shape> strides_;
  std::vector<lw_value> argument_values_;
  std::vector<lw_value> result_values_;
};

}  // namespace lanewise::cli
