#include <set>

#include "cli/arrays/bits.h"
#include "cli/commands/arguments.h"
#include "cli/commands/call.h"
#include "cli/commands/program.h"
#include "cli/io/error.h"
#include "cli/report/json.h"
#include "cli/report/preview.h"
#include "cli/report/terminal.h"

namespace lanewise::cli {
namespace {

using Paths = std::map<std::string, std::string>;

/// The files for -o, by parameter index.
std::map<std::size_t, ArrayFile> open_outputs(const Kernel& kernel, const Paths& paths, const Inputs& inputs) {
  const std::span<const lw_parameter> parameters = kernel.parameters();
  std::map<std::size_t, ArrayFile> files;
  std::set<std::string> destinations;
  std::set<FileId> existing;  // Hard links give one file several destinations.
  for (const auto& entry : paths) {
    const auto parameter = std::ranges::find_if(parameters, [&](const auto& each) { return entry.first == each.name; });
    if (parameter == parameters.end() || parameter->mode == LW_MODE_IN) {
      throw Failure("-o needs a mut or out array, and " + quote(entry.first) + " is none in " +
                    kernel.signature().text);
    }
    const auto file =
        files.try_emplace(parameter - parameters.begin(), entry.second, parameter->rank, inputs.form_of(entry.second))
            .first;
    const std::optional<FileId> id = FileId::of(entry.second);
    if (!destinations.insert(file->second.destination()).second || (id && !existing.insert(*id).second)) {
      throw UsageError("two outputs go to the same file, " + entry.second);
    }
  }
  return files;
}

void print_as_json(const Kernel& kernel, const Call& call, const Paths& paths) {
  JsonOutput json;
  json->Key("results");
  json->StartArray();
  for (const Array& result : call.results()) json.array(result);
  json->EndArray();
  json->Key("arrays");
  json->StartObject();
  for (std::size_t index = 0; index < call.arguments().size(); ++index) {
    const lw_parameter& parameter = kernel.parameters()[index];
    if (parameter.mode == LW_MODE_IN || paths.contains(parameter.name)) continue;
    json->Key(parameter.name);
    json.array(call.arguments()[index]);
  }
  json->EndObject();
  json.finish();
}

void print_entry(const std::string& name, const Array& array, const std::string& remark = "") {
  print(paint(name, Colour::bold) + ": " + array.describe() + (array.rank() > 1 ? " =\n" : " = "));
  print(preview(array) + paint(remark, Colour::dim) + "\n");
}

void print_as_text(const Kernel& kernel, const Call& call, const Paths& paths) {
  for (std::size_t index = 0; index < call.results().size(); ++index) {
    print_entry(call.results().size() == 1 ? "result" : "result " + std::to_string(index + 1), call.results()[index]);
  }
  for (std::size_t index = 0; index < call.arguments().size(); ++index) {
    const lw_parameter& parameter = kernel.parameters()[index];
    if (parameter.mode == LW_MODE_IN) continue;
    const auto path = paths.find(parameter.name);
    print_entry(parameter.name, call.arguments()[index], path == paths.end() ? "" : " -> " + path->second);
  }
}

}  // namespace

void run_command(const Invocation& invocation) {
  const Paths paths = split_assignments(invocation.outputs, "-o name=PATH");
  Inputs inputs(invocation);
  const Arguments arguments = read_arguments(Program(invocation).selected_kernel(), invocation, inputs, Unbound::fail);
  const Kernel& kernel = arguments.kernel;
  const Call call(kernel, arguments.arrays);
  for (const auto& [name, path] : paths) inputs.check_output(path);
  std::map<std::size_t, ArrayFile> files = open_outputs(kernel, paths, inputs);
  call.run(kernel);
  inputs.check_unchanged();

  for (auto& [index, file] : files) {
    const Array& array = call.arguments()[index];
    const char* name = kernel.parameters()[index].name;
    // A file of packed bits keeps its form, and with it the bits beyond the array's length.
    file.write(inputs.is_packed_in(name, paths.at(name)) ? bits_as_bytes(array) : array);
  }
  for (auto& [index, file] : files) file.commit();
  if (invocation.json) {
    print_as_json(kernel, call, paths);
  } else {
    print_as_text(kernel, call, paths);
  }
}

}  // namespace lanewise::cli
