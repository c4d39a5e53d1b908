#pragma once

#include <lanewise/lanewise.h>

#include <string>
#include <string_view>
#include <vector>

/// How reports show the types that a generic kernel was given.
namespace lanewise::cli {

class JsonOutput;

/// The type for one variable of a generic kernel, and where it came from.
struct TypeChoice {
  enum class Reason { by_default, option, file, text };

  std::string variable;
  lw_type type = LW_F64;
  Reason reason = Reason::by_default;
  std::string argument = {};  // The one whose file or text gave the type.
};

/// In the order of the kernel's variables. Empty if it is not generic.
using TypeChoices = std::vector<TypeChoice>;

/// "T = f32 (from 'x'), U = f64 (by default)"
std::string describe(const TypeChoices& types);

/// "pass --type T=TYPE to choose"
std::string advice_on(const TypeChoices& types);

/// "axpy with T = f32", and advice if a type is only the default.
std::string describe_instance(std::string_view kernel_name, const TypeChoices& types);

/// Adds the member "types", unless there are none.
void add_types(JsonOutput& json, const TypeChoices& types);

}  // namespace lanewise::cli
