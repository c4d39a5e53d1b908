#include "cli/report/type_choices.h"

#include <algorithm>

#include "cli/io/error.h"
#include "cli/report/json.h"

namespace lanewise::cli {

std::string describe(const TypeChoices& types) {
  std::vector<std::string> parts;
  for (const TypeChoice& choice : types) {
    std::string& part = parts.emplace_back(choice.variable + " = " + lw_type_name(choice.type));
    if (choice.reason == TypeChoice::Reason::by_default) part += " (by default)";
    if (!choice.argument.empty()) part += " (from " + quote(choice.argument) + ")";
  }
  return join(parts);
}

std::string advice_on(const TypeChoices& types) {
  std::string advice = "pass";
  for (const TypeChoice& choice : types) advice += " --type " + choice.variable + "=TYPE";
  return advice + " to choose";
}

std::string describe_instance(std::string_view kernel_name, const TypeChoices& types) {
  TypeChoices defaults = types;
  std::erase_if(defaults, [](const TypeChoice& choice) { return choice.reason != TypeChoice::Reason::by_default; });
  return std::string(kernel_name) + " with " + describe(types) + (defaults.empty() ? "" : "; " + advice_on(defaults));
}

void add_types(JsonOutput& json, const TypeChoices& types) {
  if (types.empty()) return;
  json->Key("types");
  json->StartObject();
  for (const TypeChoice& choice : types) json.member(choice.variable.c_str(), lw_type_name(choice.type));
  json->EndObject();
}

}  // namespace lanewise::cli
