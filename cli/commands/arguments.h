#pragma once

#include <lanewise/lanewise.hpp>
#include <map>

#include "cli/commands/inputs.h"
#include "cli/invocation.h"
#include "cli/report/type_choices.h"

/// The `name=VALUE` words of a command.
namespace lanewise::cli {

/// Splits `name=VALUE` words by name. `form` is what to call them in a complaint.
std::map<std::string, std::string> split_assignments(const std::vector<std::string>& words, const char* form);

/// What the command line gives to a kernel.
struct Arguments {
  Kernel kernel;  // For a generic one, its instance.
  TypeChoices types;
  std::map<std::string, Array> arrays;
};

/// What to do about a type variable that neither --type nor an argument binds.
enum class Unbound { fail, take_default };

Arguments read_arguments(const Kernel& kernel, const Invocation& invocation, Inputs& inputs, Unbound unbound);

}  // namespace lanewise::cli
