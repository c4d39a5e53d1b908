// Statements whose subscripts are variables, where range and dependence analysis must work hardest.

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

/// Reads, writes or updates the element.
void touch(Draft& draft, const Dimension& dimension, const Text& subscript) {
  const Type type = draft.number_type();
  if (draft.percent(50)) {
    const Text name = draft.fresh("v");
    draft.emit("let {} = {}[{}]", {name, array_of(draft, type, {dimension}, Use::Read), subscript});
    observe(draft, {name, type});
  } else {
    draft.emit("{}[{}] {} {}", {array_of(draft, type, {dimension}, Use::Write), subscript,
                                draft.one_of({"=", "=", "+="}), expression(draft, type)});
  }
}

Text declare_before_loop(Draft& draft, const Type& type, const Text& start) {
  const Variable variable{draft.fresh("at"), type};
  Scope& loop = draft.before_loop(0, [&] { draft.emit("var {0}: {1} = {1}({2})", {variable.name, type, start}); });
  if (draft.percent(40)) loop.live_outs.push_back(variable);
  return variable.name;
}

}  // namespace

void walking_subscript(Draft& draft) {
  const Loop loop = draft.loops().back();
  const int scale = draft.between(1, 4);
  const bool descends = draft.percent(20);
  const Dimension dimension{loop.extent, scale, 20};
  // A narrow counter wraps on a long array.
  const Type type = descends ? "i64" : draft.one_of({"i64", "i64", "i64", "i32", "u32", "u8", "u16"});
  const Text name = declare_before_loop(draft, type, descends ? dimension.text() + " - 1" : draft.number(0, 3));
  for (int left = scale; left > 0;) {
    const int step = draft.between(1, left);
    left -= step;
    touch(draft, dimension, name);
    const Text amount =
        draft.percent(15) ? draft.bounded_parameter(type, "0", std::to_string(step + 1)) : std::to_string(step);
    draft.emit("{} {}= {}", {name, descends ? "-" : "+", amount});
  }
}

void trailing_subscript(Draft& draft) {
  const Loop loop = draft.loops().back();
  const Dimension dimension{loop.extent, 1, 20};
  const Text name = declare_before_loop(draft, "i64", draft.percent(50) ? loop.extent : draft.number(0, 3));
  touch(draft, dimension, name);
  if (draft.percent(25)) {
    draft.emit("if {} { {} = {} }", {condition(draft, 0), name, loop.index});
  } else {
    draft.emit("{} = {}", {name, loop.index});
  }
}

void tested_subscript(Draft& draft) {
  const Loop loop = draft.loops().back();
  const Text name = draft.fresh("at");
  const Text extent = draft.percent(60) ? loop.extent : "m";
  const Type type = draft.integer_type();
  const Text anything =
      draft.percent(60) ? format("{}({})", {type, invariant(draft, type)}) : expression(draft, type, 0);
  const char* formula =
      draft.random.pick({"{0} + i64({1})", "{0} + i64({1})", "{0} * i64({1})", "i64({1}) - {0}", "i64({2}({0}) + {1})",
                         "{0} * {3} - 5", "i64({1})", "({0} + i64({1})) / {3}", "({0} - 7) % {3}", "{0} - {3}"});
  draft.emit("let {} = {}", {name, format(formula, {loop.index, anything, type, draft.number(1, 4)})});
  const bool is_loose = draft.may_fail && draft.percent(60);
  const char* test =
      is_loose ? draft.random.pick({"{0} < {1}", "{0} >= 0", "{0} >= 0 && {0} <= {1}", "{0} >= -1 && {0} < {1}"})
               : draft.random.pick({"{0} >= 0 && {0} < {1}", "u64({0}) < u64({1})", "!({0} < 0 || {0} > {1} - 1)"});
  draft.block("if " + format(test, {name, extent}), [&] { touch(draft, {extent}, name); });
}

void delay_line(Draft& draft) {
  const Loop loop = draft.loops().back();
  const Type type = draft.number_type();
  const Text line = array_of(draft, type, {{loop.extent, 1, 80}}, Use::Write);
  const Text delay =
      draft.percent(40) ? draft.number(2, 24) : draft.bounded_parameter("i64", "0", draft.one_of({"6", "20", "81"}));
  const Text echo = format("({}[{}] {} {})", {line, loop.index, draft.one_of({"+", "-", draft.is_fast ? "+" : "*"}),
                                              expression(draft, type, 0)});
  draft.emit("{}[{} + {}] = {}", {line, loop.index, delay, kept_exact(draft, type, echo)});
}

/// All lanes that find nothing leave together, with one value of the counter.
void linear_search(Draft& draft) {
  const Type type = draft.number_type();
  const Text key = draft.fresh("v");
  const Text place = draft.fresh("at");
  const Text function = draft.fresh("find");
  const Text table = array_of(draft, type, {{"m"}}, Use::Read);
  draft.items.push_back(format(
      "fn {0}(table: {1}[size], key: {1}) -> i64 {\n  var j = 0\n  while j < size {\n    if table[j] > key { return -j "
      "}\n    j += {2}\n  }\n  return j + i64(table[size - 1 - (j - size) % size] < key)\n}",
      {function, type, draft.number(1, 3)}));
  draft.emit("let {}: {} = {}", {key, type, expression(draft, type, 0)});
  draft.emit("let {} = m > 0 ? {}({}, {}) : 0", {place, function, table, key});
  observe(draft, {place, "i64"});
}

void binary_search(Draft& draft) {
  const Type type = draft.number_type();
  const Text low = draft.fresh("low");
  const Text high = draft.fresh("high");
  const Text key = draft.fresh("v");
  draft.emit("let {} = {}", {key, expression(draft, type, 0)});
  draft.emit("var {} = 0", {low});
  draft.emit("var {} = m", {high});
  draft.block(format("while {} < {}", {low, high}), [&] {
    draft.emit(draft.random.pick({"let middle = ({0} + {1}) / 2", "let middle = {0} + (({1} - {0}) >> 1)"}),
               {low, high});
    draft.emit("if {}[middle] < {} { {} = middle + 1 } else { {} = middle }",
               {array_of(draft, type, {{"m"}}, Use::Read), key, low, high});
  });
  observe(draft, {low, "i64"});
}

}  // namespace lanewise::generator
