#pragma once

#include <lanewise/lanewise.hpp>
#include <map>

#include "cli/commands/inputs.h"
#include "cli/invocation.h"

namespace lanewise::cli {

/// Splits `name=VALUE` words by name. `form` is what to call them in a complaint.
std::map<std::string, std::string> split_assignments(const std::vector<std::string>& words, const char* form);

/// The arguments and results of one call.
class Call {
 public:
  /// Allocates the results, and the `out` arrays that `given` leaves out.
  Call(const Kernel& kernel, const std::map<std::string, Array>& given);
  /// Reads the arguments from the command line.
  Call(const Kernel& kernel, const Invocation& invocation, Inputs& inputs);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// `kernel` may be the same one compiled with other options.
  void run(const Kernel& kernel) const { kernel.call(argument_values_, result_values_); }

  const std::vector<Array>& arguments() const { return arguments_; }
  const std::vector<Array>& results() const { return results_; }

 private:
  lw_value value_of(const Array& array);

  std::vector<Array> arguments_;
  std::vector<Array> results_;
  std::vector<Shape> strides_;
  std::vector<lw_value> argument_values_;
  std::vector<lw_value> result_values_;
};

}  // namespace lanewise::cli
