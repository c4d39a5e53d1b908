#include "cli/commands/generics.h"

#include <algorithm>

#include "cli/arrays/array.h"
#include "cli/commands/arguments.h"
#include "cli/io/error.h"
#include "cli/report/terminal.h"

namespace lanewise::cli {
namespace {

Kernel instance_for(const Kernel& kernel, const TypeChoices& types) {
  std::vector<std::int32_t> numbers;
  for (const TypeChoice& choice : types) numbers.push_back(choice.type);
  return kernel.instantiate(numbers);
}

std::vector<std::string> variables_of(std::span<const Kernel> kernels) {
  std::vector<std::string> variables;
  for (const Kernel& kernel : kernels) {
    for (const char* variable : kernel.type_variables()) {
      if (std::ranges::count(variables, variable) == 0) variables.emplace_back(variable);
    }
  }
  return variables;
}

}  // namespace

lw_type parse_type(const std::string& name) {
  const std::optional<lw_type> type = type_named(name);
  if (!type) throw UsageError(quote(name) + " is not a type, such as f32, i64 or bool");
  return *type;
}

std::map<std::string, lw_type> named_types(const Invocation& invocation, std::span<const Kernel> kernels) {
  const std::vector<std::string> variables = variables_of(kernels);
  std::map<std::string, lw_type> named;
  for (const auto& [variable, name] : split_assignments(invocation.types, "--type VARIABLE=TYPE")) {
    named[variable] = parse_type(name);
    if (std::ranges::count(variables, variable) > 0) continue;
    const std::string advice = variables.empty() ? "--type is for generic kernels" : "choose from " + join(variables);
    throw Failure("there is no type variable " + quote(variable) + "; " + advice);
  }
  return named;
}

TypeChoices named_or_default(const Kernel& kernel, const std::map<std::string, lw_type>& named) {
  TypeChoices types;
  for (const char* variable : kernel.type_variables()) {
    if (named.contains(variable)) {
      types.push_back({variable, named.at(variable), TypeChoice::Reason::option});
    } else {
      types.push_back({variable});
    }
  }
  return types;
}

bool accepts(const Kernel& kernel, const TypeChoices& types) {
  try {
    instance_for(kernel, types);
    return true;
  } catch (const Error& error) {
    if (error.kind() != LW_ERROR_PROGRAM) throw;
    return false;
  }
}

Kernel instantiate(const Kernel& kernel, const TypeChoices& types) {
  try {
    return instance_for(kernel, types);
  } catch (const Error& error) {
    if (error.kind() != LW_ERROR_PROGRAM) throw;
    for (const lw_diagnostic& diagnostic : error.diagnostics()) print_report(diagnostic.report);
    throw Failure(quote(kernel.name()) + " does not compile with " + describe(types) + "; " + advice_on(types));
  }
}

}  // namespace lanewise::cli
