// Choosing the types of a generic kernel.
#pragma once

#include <lanewise/lanewise.hpp>
#include <map>

#include "cli/invocation.h"
#include "cli/report/type_choices.h"

namespace lanewise::cli {

/// A type's name on the command line. Throws UsageError.
lw_type parse_type(const std::string& name);

/// What --type says, by variable. Fails if it names a variable that none of the kernels has.
std::map<std::string, lw_type> named_types(const Invocation& invocation, std::span<const Kernel> kernels);

/// For each of the kernel's variables, the type that is named, or else the default.
TypeChoices named_or_default(const Kernel& kernel, const std::map<std::string, lw_type>& named);

/// Whether the kernel's body is right for these types.
bool accepts(const Kernel& kernel, const TypeChoices& types);

/// The kernel itself, unless it is generic. If the body is wrong for these types, it prints why and fails.
Kernel instantiate(const Kernel& kernel, const TypeChoices& types);

}  // namespace lanewise::cli
