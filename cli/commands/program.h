#pragma once

#include <lanewise/lanewise.hpp>

#include "cli/invocation.h"

namespace lanewise::cli {

/// The library's options, with the command line's defaults.
Options options_for(const Invocation& invocation, const std::string& file_name);

/// The expression that `eval` names, compiled, with its warnings printed.
Kernel compile_formula(const Invocation& invocation, std::span<const lw_operand> operands);

/// The file that a command names, checked, with its warnings printed. A kernel is compiled by its first call.
class Program {
 public:
  explicit Program(const Invocation& invocation);

  const std::string& name() const { return name_; }
  const std::string& source() const { return source_; }
  const Module& module() const { return module_; }

  /// The one that --kernel names, or else all.
  std::vector<Kernel> selected_kernels() const;
  /// The one that --kernel names, or else the only one.
  Kernel selected_kernel() const;

 private:
  std::string kernel_names() const;

  std::string name_;
  std::string wanted_kernel_;
  std::string source_;
  Module module_;
};

}  // namespace lanewise::cli
