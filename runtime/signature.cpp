#include "runtime/signature.h"

#include <functional>

namespace lanewise::runtime {
namespace {

template <class Items, class Text>
std::string joined(const Items& items, Text text_of) {
  std::string list;
  for (const auto& item : items) list.append(list.empty() ? "" : ", ").append(text_of(item));
  return list;
}

std::string_view name_in(const dsl::Function& kernel, dsl::Type type) {
  return dsl::is_variable(type) ? kernel.type_variables[dsl::index_of_variable(type)] : dsl::name_of(type);
}

std::string declaration_of(const dsl::Function& kernel) {
  std::string text(kernel.name);
  if (!kernel.type_variables.empty()) text += "<" + joined(kernel.type_variables, std::identity()) + ">";
  text += "(" +
          joined(kernel.parameters, [&](const dsl::Parameter& each) { return runtime::declaration_of(kernel, each); }) +
          ")";
  const std::string results = joined(kernel.results, [&](dsl::Type type) { return name_in(kernel, type); });
  if (kernel.results.empty()) return text;
  return text + " -> " + (kernel.results.size() == 1 ? results : "(" + results + ")");
}

}  // namespace

std::string declaration_of(const dsl::Function& kernel, const dsl::Parameter& parameter) {
  constexpr const char* kAccess[] = {": ", ": mut ", ": out "};
  std::string text(parameter.symbol->name);
  text.append(kAccess[static_cast<int>(parameter.access)]).append(name_in(kernel, parameter.symbol->type));
  if (parameter.dimensions.empty()) return text;
  return text + "[" + joined(parameter.dimensions, [](const dsl::Dimension& each) { return each.text; }) + "]";
}

Signature::Signature(const dsl::Function& kernel) {
  std::size_t axes = 0;
  for (const dsl::Parameter& parameter : kernel.parameters) axes += parameter.dimensions.size();
  texts_.reserve(kernel.parameters.size() + axes + kernel.type_variables.size() + 2);
  dimensions_.reserve(axes);
  parameters_.reserve(kernel.parameters.size());

  for (const dsl::Parameter& parameter : kernel.parameters) {
    const dsl::Symbol& symbol = *parameter.symbol;
    parameters_.push_back({keep(symbol.name), static_cast<std::int32_t>(symbol.type), symbol.rank,
                           static_cast<std::int32_t>(parameter.access), dimensions_.data() + dimensions_.size()});
    for (const dsl::Dimension& dimension : parameter.dimensions) dimensions_.push_back(keep(dimension.text));
  }
  for (const dsl::Type type : kernel.results) result_types_.push_back(static_cast<std::int32_t>(type));
  for (const std::string_view name : kernel.type_variables) type_variables_.push_back(keep(name));
  signature_ = {.name = keep(kernel.name),
                .text = keep(declaration_of(kernel)),
                .line = kernel.position.line,
                .is_fast = kernel.fast ? 1 : 0,
                .parameters = parameters_.data(),
                .parameter_count = parameters_.size(),
                .result_types = result_types_.data(),
                .result_count = result_types_.size(),
                .type_variables = type_variables_.data(),
                .type_variable_count = type_variables_.size()};
}

}  // namespace lanewise::runtime
