#include "differential/generator/helpers.h"

#include "differential/text.h"

namespace lanewise::generator {
namespace {

/// A name for each axis, separated by commas.
Text axis_names(const Text& prefix, std::size_t rank) {
  std::vector<Text> names;
  for (std::size_t axis = 0; axis < rank; ++axis) names.push_back(prefix + std::to_string(axis));
  return differential::join(names, ", ");
}

Text add_helper(Draft& draft, const Text& signature, const std::vector<Text>& lines) {
  Text name = draft.fresh("helper");
  draft.items.push_back(format("fn {}{} {\n  {}\n}", {name, signature, differential::join(lines, "\n  ")}));
  return name;
}

/// Adds up the elements of `a` one at a time.
std::vector<Text> summing_loops(const Type& type, std::size_t rank) {
  std::vector<Text> lines{format("total = {}(total + a[{}])", {type, axis_names("i", rank)})};
  for (std::size_t axis = rank; axis-- > 0;) {
    for (Text& line : lines) line.insert(0, "  ");
    lines.insert(lines.begin(), format("for i{0} in 0..d{0} {", {std::to_string(axis)}));
    lines.emplace_back("}");
  }
  lines.insert(lines.begin(), format("var total: {} = 0", {type}));
  lines.emplace_back("return total");
  return lines;
}

}  // namespace

Text element_helper(Draft& draft, const Type& first, const Type& second) {
  std::vector<Text> results{"b > 1 ? a : T.max", "b == 0 ? T.min : a", "max(a, T(b))"};
  if (!draft.is_fast) results.emplace_back("T(a * 3 + T(b))");
  if (is_integer(first) && is_integer(second)) results.insert(results.end(), 2, "a ^ T.saturate(b)");
  const Text result = "return " + draft.random.pick(results);
  const Text name = add_helper(draft, "<T, U>(a: T, b: U) -> T", {result});
  if (draft.percent(75)) return name;
  return add_helper(draft, "<U, V>(a: U, b: V) -> U", {format("return {}(a, b)", {name})});
}

Text folding_helper(Draft& draft, const Type& type, std::size_t rank) {
  const bool is_generic = is_variable(type) || draft.percent(65);
  const Type element = is_generic ? "T" : type;
  const Text signature = format("{0}(a: {1}[{2}]) -> {1}", {is_generic ? "<T>" : "", element, axis_names("d", rank)});
  if (draft.percent(50)) return add_helper(draft, signature, summing_loops(element, rank));
  return add_helper(draft, signature, {"var copy = a", "copy += a[::-1]", format("return {}(sum(copy.T))", {element})});
}

Text storing_helper(Draft& draft, const Type& type, std::size_t target_rank, std::size_t source_rank) {
  const Text signature =
      format("<T, U>(target: mut T[{}], source: U[{}])", {axis_names("d", target_rank), axis_names("e", source_rank)});
  const Text op = draft.percent(60) ? "=" : is_bool(type) ? "^=" : "+=";
  return add_helper(draft, signature, {format("target {} source", {op})});
}

}  // namespace lanewise::generator
