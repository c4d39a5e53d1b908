#include "runtime/signature.h"

namespace lanewise::runtime {
namespace {

template <class Items, class Text>
std::string joined(const Items& items, Text text_of) {
  std::string list;
  for (const auto& item : items) list.append(list.empty() ? "" : ", ").append(text_of(item));
  return list;
}

std::string declaration_of(const dsl::Function& kernel) {
  std::string text = std::string(kernel.name) + "(" + joined(kernel.parameters, runtime::declaration_of) + ")";
  const std::string results = joined(kernel.results, [](dsl::Type type) { return dsl::name_of(type); });
  if (kernel.results.empty()) return text;
  return text + " -> " + (kernel.results.size() == 1 ? results : "(" + results + ")");
}

}  // namespace

std::string declaration_of(const dsl::Parameter& parameter) {
  constexpr const char* kAccess[] = {": ", ": mut ", ": out "};
  std::string text(parameter.symbol->name);
  text.append(kAccess[static_cast<int>(parameter.access)]).append(dsl::name_of(parameter.symbol->type));
  if (parameter.dimensions.empty()) return text;
  return text + "[" + joined(parameter.dimensions, [](const dsl::Dimension& each) { return each.text; }) + "]";
}

Signature::Signature(const dsl::Function& kernel) {
  std::size_t axes = 0;
  for (const dsl::Parameter& parameter : kernel.parameters) axes += parameter.dimensions.size();
  texts_.reserve(kernel.parameters.size() + axes + 2);
  dimensions_.reserve(axes);
  parameters_.reserve(kernel.parameters.size());

  for (const dsl::Parameter& parameter : kernel.parameters) {
    const dsl::Symbol& symbol = *parameter.symbol;
    parameters_.push_back({keep(symbol.name), static_cast<std::int32_t>(symbol.type), symbol.rank,
                           static_cast<std::int32_t>(parameter.access), dimensions_.data() + dimensions_.size()});
    for (const dsl::Dimension& dimension : parameter.dimensions) dimensions_.push_back(keep(dimension.text));
  }
  for (const dsl::Type type : kernel.results) result_types_.push_back(static_cast<std::int32_t>(type));
  signature_ = {.name = keep(kernel.name),
                .text = keep(declaration_of(kernel)),
                .line = kernel.position.line,
                .is_fast = kernel.fast ? 1 : 0,
                .parameters = parameters_.data(),
                .parameter_count = parameters_.size(),
                .result_types = result_types_.data(),
                .result_count = result_types_.size()};
}

}  // namespace lanewise::runtime
