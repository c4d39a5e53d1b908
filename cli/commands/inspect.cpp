// The commands that only print: check, compile and explain.
#include <filesystem>

#include "cli/commands/call.h"
#include "cli/commands/program.h"
#include "cli/io/error.h"
#include "cli/io/output_file.h"
#include "cli/report/explanation.h"
#include "cli/report/terminal.h"

namespace lanewise::cli {
namespace {

Kernel specialized(const Kernel& kernel, const Invocation& invocation) {
  if (invocation.constants.empty()) return kernel;
  Inputs inputs(invocation);
  std::vector<Binding> bindings;
  for (const auto& [name, text] : split_assignments(invocation.constants, "--specialize NAME=VALUE")) {
    lw_type type = LW_I64;  // That of a dimension.
    for (const lw_parameter& parameter : kernel.parameters()) {
      if (parameter.name == name) type = static_cast<lw_type>(parameter.type);
    }
    const Array value = inputs.read(name, text, type, 0).array;
    if (value.rank() != 0)
      throw Failure("--specialize takes a scalar for " + quote(name) + ", not " + value.describe());
    with_type(type, [&, &name = name](auto zero) { bindings.emplace_back(name, value.at<decltype(zero)>(0)); });
  }
  return kernel.specialize(bindings);
}

std::vector<Explanation> explain(const Program& program, const Invocation& invocation) {
  const std::vector<Kernel> all = program.module().kernels();
  const std::vector<Kernel> selected = program.selected_kernels();
  std::vector<Explanation> explanations;
  for (const Kernel& kernel : selected) {
    const std::uint32_t line = kernel.signature().line;
    const auto next = std::ranges::find_if(all, [&](const Kernel& other) { return other.signature().line > line; });
    const std::uint32_t first_line = selected.size() == all.size() ? 1 : line;
    const std::uint32_t last_line = next == all.end() ? UINT32_MAX : next->signature().line - 1;
    const Kernel explained = specialized(kernel, invocation);
    explanations.push_back({explained, explained.explain(), first_line, last_line});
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

void check_command(const Invocation& invocation) { const Program checked(invocation); }

void compile_command(const Invocation& invocation) {
  for (const Kernel& kernel : Program(invocation).selected_kernels())
    print(specialized(kernel, invocation).emit(invocation.stage).text);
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
    print_annotated_source(program.source(), explanations);
  }
}

}  // namespace lanewise::cli
