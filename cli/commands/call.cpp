#include "cli/commands/call.h"

#include <algorithm>

#include "cli/io/error.h"

namespace lanewise::cli {
namespace {

/// Checks the names before any file is read.
void check_names(const Kernel& kernel, const std::map<std::string, std::string>& texts) {
  const std::string signature = kernel.signature().text;
  for (const auto& entry : texts) {
    const auto is_named = [&](const lw_parameter& parameter) { return entry.first == parameter.name; };
    if (std::ranges::any_of(kernel.parameters(), is_named)) continue;
    throw Failure("there is no parameter " + quote(entry.first) + " in " + signature);
  }
  std::vector<std::string> missing;
  for (const lw_parameter& parameter : kernel.parameters()) {
    if (parameter.mode != LW_MODE_OUT && !texts.contains(parameter.name)) missing.push_back(quote(parameter.name));
  }
  if (!missing.empty())
    throw Failure("missing a value for " + join(missing) + " in " + signature + "; pass name=VALUE");
}

std::map<std::string, Array> read_arguments(const Kernel& kernel, const Invocation& invocation, Inputs& inputs) {
  const std::map<std::string, std::string> texts = split_assignments(invocation.assignments, "name=VALUE");
  check_names(kernel, texts);
  std::map<std::string, Array> arrays;
  for (const lw_parameter& parameter : kernel.parameters()) {
    const auto text = texts.find(parameter.name);
    if (text == texts.end()) continue;
    const auto type = static_cast<lw_type>(parameter.type);
    const Array array =
        inputs.read(parameter.name, text->second, type, parameter.rank, parameter.mode != LW_MODE_IN).array;
    if (array.rank() != parameter.rank) {
      throw Failure("argument " + quote(parameter.name) + " has rank " + std::to_string(array.rank()) + " (" +
                    array.describe() + "), but needs rank " + std::to_string(parameter.rank) + " in " +
                    kernel.signature().text);
    }
    arrays[parameter.name] = array;
  }
  return arrays;
}

}  // namespace

std::map<std::string, std::string> split_assignments(const std::vector<std::string>& words, const char* form) {
  std::map<std::string, std::string> values;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError("expected " + std::string(form) + ", not " + quote(word) + "; quote a value that has spaces");
    }
    const std::string name = word.substr(0, equals);
    if (!values.emplace(name, word.substr(equals + 1)).second) throw UsageError(quote(name) + " is given twice");
  }
  return values;
}

Call::Call(const Kernel& kernel, const Invocation& invocation, Inputs& inputs)
    : Call(kernel, read_arguments(kernel, invocation, inputs)) {}

Call::Call(const Kernel& kernel, const std::map<std::string, Array>& given) : arguments_(kernel.parameters().size()) {
  const std::span<const lw_parameter> parameters = kernel.parameters();
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const auto found = given.find(parameters[index].name);
    if (found == given.end()) {
      argument_values_.push_back({.type = parameters[index].type, .rank = parameters[index].rank});
    } else {
      arguments_[index] = found->second;
      argument_values_.push_back(value_of(arguments_[index]));
    }
  }
  kernel.check_output_memory(argument_values_);
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (given.contains(parameters[index].name)) continue;
    const auto type = static_cast<lw_type>(parameters[index].type);
    arguments_[index] = Array::zeros(type, kernel.output_shape(argument_values_, index));
    argument_values_[index] = value_of(arguments_[index]);
  }
  for (const std::int32_t type : kernel.result_types())
    results_.push_back(Array::zeros(static_cast<lw_type>(type), {}));
  for (const Array& result : results_) result_values_.push_back(value_of(result));
}

lw_value Call::value_of(const Array& array) {
  const std::int64_t* strides = array.column_major ? strides_.emplace_back(array.strides()).data() : nullptr;
  return {array.elements.data(), array.type, array.rank(), array.shape.data(), strides};
}

}  // namespace lanewise::cli
