#include "cli/commands/program.h"

#include "cli/io/error.h"
#include "cli/io/input_file.h"
#include "cli/io/text.h"
#include "cli/report/terminal.h"

namespace lanewise::cli {
namespace {

void print_warnings(const Module& module) {
  for (const lw_diagnostic& warning : module.warnings()) print_report(warning.report);
}

}  // namespace

Options options_for(const Invocation& invocation, const std::string& file_name) {
  Options options;
  options.threads(0).set("file-name", file_name);
  for (const auto& [name, value] : invocation.options) options.set(name, value);
  return options;
}

Kernel compile_formula(const Invocation& invocation, std::span<const lw_operand> operands) {
  const std::string& text = invocation.expression;
  const Options options = options_for(invocation, "<expression>");
  lw_module* compiled = nullptr;
  throw_if(lw_compile_expression(text.data(), text.size(), operands.data(), operands.size(), options.get(), &compiled));
  const Module module(compiled);
  print_warnings(module);
  return module.kernels().front();
}

Program::Program(const Invocation& invocation)
    : name_(invocation.file == "-" ? "<stdin>" : invocation.file),
      wanted_kernel_(invocation.kernel),
      source_(without_byte_order_mark(InputFile(invocation.file).contents().bytes())),
      module_(check(source_, options_for(invocation, name_))) {
  print_warnings(module_);
}

std::vector<Kernel> Program::selected_kernels() const {
  std::vector<Kernel> kernels = module_.kernels();
  if (kernels.empty()) throw Failure(name_ + " has no kernel");
  if (wanted_kernel_.empty()) return kernels;
  std::erase_if(kernels, [&](const Kernel& kernel) { return kernel.name() != wanted_kernel_; });
  if (kernels.empty()) throw Failure(name_ + " has no kernel " + quote(wanted_kernel_) + "; it has " + kernel_names());
  return kernels;
}

Kernel Program::selected_kernel() const {
  const std::vector<Kernel> kernels = selected_kernels();
  if (kernels.size() > 1) throw UsageError(name_ + " has several kernels; choose with --kernel from " + kernel_names());
  return kernels[0];
}

std::string Program::kernel_names() const {
  std::vector<std::string> names;
  for (const Kernel& kernel : module_.kernels()) names.emplace_back(kernel.name());
  return join(names);
}

}  // namespace lanewise::cli
