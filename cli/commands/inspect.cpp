// The commands that only print: check, compile and explain.
#include <algorithm>
#include <filesystem>

#include "cli/commands/arguments.h"
#include "cli/commands/generics.h"
#include "cli/commands/program.h"
#include "cli/io/error.h"
#include "cli/io/output_file.h"
#include "cli/report/explanation.h"
#include "cli/report/terminal.h"

namespace lanewise::cli {
namespace {

Binding binding_of(const std::string& name, const Array& scalar) {
  return with_type(scalar.type, [&]<class T>(T) {
    if constexpr (IsHalfFloat<T>) {
      return Binding(name, scalar.at<T>(0).bits());
    } else {
      return Binding(name, scalar.at<T>(0));
    }
  });
}

Kernel specialized(const Kernel& kernel, const Invocation& invocation) {
  if (invocation.constants.empty()) return kernel;
  Inputs inputs(invocation);
  std::vector<Binding> bindings;
  for (const auto& [name, text] : split_assignments(invocation.constants, "--specialize NAME=VALUE")) {
    lw_type type = LW_I64;  // That of a dimension.
    for (const lw_parameter& parameter : kernel.parameters()) {
      if (parameter.name == name && parameter.type != LW_BIT) type = static_cast<lw_type>(parameter.type);
    }
    const Array value = inputs.read(name, text, type, 0).array;
    if (value.rank() != 0)
      throw Failure("--specialize takes a scalar for " + quote(name) + ", not " + value.describe());
    bindings.push_back(binding_of(name, value));
  }
  return kernel.specialize(bindings);
}

std::vector<Explanation> explain(const Program& program, const Invocation& invocation) {
  const std::vector<Kernel> all = program.module().kernels();
  const std::vector<Kernel> selected = program.selected_kernels();
  const auto named = named_types(invocation, selected);
  std::vector<Explanation> explanations;
  for (const Kernel& kernel : selected) {
    const std::uint32_t line = kernel.signature().line;
    const auto next = std::ranges::find_if(all, [&](const Kernel& other) { return other.signature().line > line; });
    const std::uint32_t first_line = selected.size() == all.size() ? 1 : line;
    const std::uint32_t last_line = next == all.end() ? UINT32_MAX : next->signature().line - 1;
    const TypeChoices types = named_or_default(kernel, named);
    const Kernel explained = specialized(instantiate(kernel, types), invocation);
    explanations.push_back({explained, explained.explain(), first_line, last_line, types});
  }
  return explanations;
}

void write_page(const std::string& page, const std::string& path, const std::string& source_path) {
  if (path.empty() || path == "-") return print(page);
  if (std::error_code absent; std::filesystem::equivalent(path, source_path, absent)) {
    throw UsageError("--html would overwrite the program " + source_path);
  }
  OutputFile file(path);
  file.write(page);
  file.commit();
}

}  // namespace

void check_command(const Invocation& invocation) {
  const std::vector<Kernel> kernels = Program(invocation).module().kernels();
  const auto named = named_types(invocation, kernels);
  for (const Kernel& kernel : kernels) {
    const auto is_named = [&](const char* variable) { return named.contains(variable); };
    if (std::ranges::any_of(kernel.type_variables(), is_named)) instantiate(kernel, named_or_default(kernel, named));
  }
}

void compile_command(const Invocation& invocation) {
  const std::vector<Kernel> kernels = Program(invocation).selected_kernels();
  const auto named = named_types(invocation, kernels);
  const std::string comment = invocation.stage == "dot" ? "// " : "; ";
  for (const Kernel& kernel : kernels) {
    const TypeChoices types = named_or_default(kernel, named);
    const Listing listing = specialized(instantiate(kernel, types), invocation).emit(invocation.stage);
    if (!types.empty()) print(comment + describe_instance(kernel.name(), types) + "\n");
    print(listing.text);
  }
}

void explain_command(const Invocation& invocation) {
  const Program program(invocation);
  const std::vector<Explanation> explanations = explain(program, invocation);
  const std::string title = program.name() + " for " + std::string(program.module().target());
  if (invocation.json) {
    print_explanations_as_json(explanations);
  } else if (invocation.html) {
    write_page(render_html(title, program.source(), explanations), *invocation.html, invocation.file);
  } else {
    print(paint(title, Colour::bold) + "\n");
    for (const Explanation& each : explanations) {
      if (!each.types.empty()) print(describe_instance(each.kernel.name(), each.types) + "\n");
    }
    print_annotated_source(program.source(), explanations);
  }
}

}  // namespace lanewise::cli
