// Whole-array assignments and reductions.

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

enum class Form : std::uint8_t { Vector, Matrix };

/// A view of `n` elements, or of `m` rows of them.
Text view(Draft& draft, const Type& type, Form form, Use use) {
  const auto array = [&](const std::vector<Dimension>& shape) { return array_of(draft, type, shape, use); };
  if (form == Form::Matrix) {
    if (draft.percent(60)) return array({{"m"}, {"n"}});
    return format("{0}[{1}:m + {1}, {2}:n + {2}]",
                  {array({{"m", 1, 2}, {"n", 1, 20}}), draft.number(0, 2), draft.number(0, 2)});
  }
  for (const Loop& loop : draft.loops()) {
    if (loop.extent != "m" || draft.percent(40)) continue;
    if (draft.percent(25)) return format("{}[:, {}]", {array({{"n"}, {"m"}}), loop.index});
    return format("{}[{}]", {array({{"m"}, {"n"}}), loop.index});
  }
  switch (draft.between(0, 11)) {
    case 0: return array({{"n"}}) + "[::-1]";
    case 1: return format("{0}[0:{1} * n:{1}]", {array({{"n", 3}}), draft.number(1, 3)});
    case 2: return format("{}[:, {}]", {array({{"n"}, {"3"}}), draft.number(0, 2)});
    case 3:
      return format("{0}[{1}:n + {1}]",
                    {array({{"n", 1, 20}}), draft.bounded_parameter("i64", "0", draft.may_fail ? "23" : "21")});
    case 4:
    case 5: return format("{0}[{1}:n + {1}]", {array({{"n", 1, 20}}), draft.one_of({"0", "1", "2", "17"})});
    default: return array({{"n"}});
  }
}

Text array_expression(Draft& draft, const Type& type, Form form, int depth) {
  if (depth == 0) return kept_exact(draft, type, view(draft, type, form, Use::Read));
  const auto inner = [&](const Type& other) {
    return array_expression(draft, other, form, draft.between(0, depth - 1));
  };
  const auto operand = [&] { return draft.percent(30) ? invariant(draft, type) : inner(type); };
  const Type other = draft.number_type();
  if (is_bool(type))
    return format("({} {} {})", {inner(other), draft.one_of({"<", ">=", "==", "!="}), invariant(draft, other)});
  switch (draft.between(0, 9)) {
    case 0: return kept_exact(draft, type, format("{}({})", {type, inner(other)}));
    case 1: return format("where({}, {}, {})", {array_expression(draft, "bool", form, 1), inner(type), operand()});
    case 2: return format("{}({}, {})", {draft.one_of({"min", "max"}), inner(type), operand()});
    case 3:
      if (form == Form::Matrix) return format("abs({}({}))", {type, inner(type)});
      if (draft.percent(50)) return kept_exact(draft, type, format("{0}(cumsum({0}({1})))", {type, inner(type)}));
      return kept_exact(draft, type, format("{}[u8({})]", {array_of(draft, type, {{"256"}}, Use::Read), inner("u8")}));
    case 4: {
      Text chain = inner(type);
      for (int count = draft.is_fast ? 2 : draft.between(2, 7); count > 0; --count) {
        chain += format(" {} {}", {draft.one_of({"+", "-"}), array_expression(draft, type, form, 0)});
      }
      return kept_exact(draft, type, "(" + chain + ")");
    }
    default:
      return format("({} {} {})",
                    {inner(type), draft.one_of({"+", "-", draft.is_fast && depth > 1 ? "+" : "*"}), operand()});
  }
}

/// All but `sum`, `any` and `all` fail on an empty array.
void reduce(Draft& draft, const Type& type, Form form, const Text& value) {
  const Text function = is_bool(type)          ? draft.one_of({"any", "all", "sum"})
                        : form == Form::Matrix ? draft.one_of({"sum", "sum", "min", "max"})
                                               : draft.one_of({"sum", "sum", "sum", "min", "max", "argmin", "argmax"});
  const Variable result{draft.fresh("v"),
                        function.starts_with("arg") || (is_bool(type) && function == "sum") ? "i64" : type};
  draft.emit("let {} = {}({}({}({})))", {result.name, result.type, function, type, value});
  draft.scopes.back().variables.push_back(result);
  observe(draft, result);
}

}  // namespace

void array_statement_run(Draft& draft) {
  const Type type = draft.number_type();
  const Form form = draft.percent(20) ? Form::Matrix : Form::Vector;
  for (int count = draft.between(2, 5); count > 0; --count) {
    const Text value = array_expression(draft, type, form, draft.between(0, 2));
    draft.emit("{} {} {}", {view(draft, type, form, Use::Write), draft.one_of({"=", "=", "+="}), value});
    if (draft.percent(15)) array_statement(draft);
  }
}

void array_statement(Draft& draft) {
  const std::vector<Loop> loops = draft.loops();
  if (loops.size() > 1 || (!loops.empty() && loops[0].extent == "n")) return store(draft);
  const Type type = draft.any_type();
  const Form form = loops.empty() && draft.percent(20) ? Form::Matrix : Form::Vector;
  Text value = array_expression(draft, type, form, draft.between(0, 3));
  const bool is_named = draft.percent(30);
  if (is_named) {
    const Text name = draft.fresh("e");
    draft.emit("let {} = {}", {name, value});
    value = name;
  }
  do {
    if (draft.percent(40)) {
      reduce(draft, type, form, value);
    } else {
      const bool adds = !is_bool(type) && draft.percent(30);
      draft.emit("{} {} {}", {view(draft, type, form, Use::Write), adds ? "+=" : "=",
                              draft.percent(8) ? invariant(draft, type) : value});
    }
  } while (is_named && draft.percent(60));
}

}  // namespace lanewise::generator
