// The commands that only print: check, compile and explain.
#include <filesystem>

#include "cli/commands/program.h"
#include "cli/io/error.h"
#include "cli/io/output_file.h"
#include "cli/report/explanation.h"
#include "cli/report/terminal.h"

namespace lanewise::cli {
namespace {

std::vector<Explanation> explain(const Program& program) {
  const std::vector<Kernel> all = program.module().kernels();
  const std::vector<Kernel> selected = program.selected_kernels();
  std::vector<Explanation> explanations;
  for (const Kernel& kernel : selected) {
    const std::uint32_t line = kernel.signature().line;
    const auto next = std::ranges::find_if(all, [&](const Kernel& other) { return other.signature().line > line; });
    const std::uint32_t first_line = selected.size() == all.size() ? 1 : line;
    const std::uint32_t last_line = next == all.end() ? UINT32_MAX : next->signature().line - 1;
    explanations.push_back({kernel, kernel.explain(), first_line, last_line});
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
  for (const Kernel& kernel : Program(invocation).selected_kernels()) print(kernel.emit(invocation.stage).text);
}

void explain_command(const Invocation& invocation) {
  const Program program(invocation);
  const std::vector<Explanation> explanations = explain(program);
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
