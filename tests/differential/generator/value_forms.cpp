// Roundabout spellings of values and state, which the compiler brings to one form, and their near misses.

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

Text loop_index(const Draft& draft) { return draft.loops().back().index; }

void change_element(Draft& draft, const Type& type, const Text& place) {
  const char* pattern = draft.random.pick({"{0} = {1}", "{0} += {1}", "{0} += {1}", "if {2} { {0} = {1} }",
                                           "if {0} > {1} { {0} = {3} }", "if {2} { {0} -= {1} } else { {0} = {3} }",
                                           "if {0} < {3} { {0} = {3} } else if {2} { {0} += {3} }"});
  draft.emit(pattern, {place, expression(draft, type, 0), condition(draft, 0), literal(draft, type)});
}

void change_in_inner_loop(Draft& draft, const Type& type, const Text& place) {
  const Text count = draft.fresh("k");
  draft.emit("var {} = 0", {count});
  const Text test = draft.percent(50) ? format(" && {} != {}", {place, expression(draft, type, 0)}) : "";
  draft.block(format("while {} < {}{}", {count, draft.bounded_parameter("i64", "0", "6"), test}), [&] {
    draft.emit("{} += 1", {count});
    change_element(draft, type, place);
    if (draft.percent(30)) draft.emit("if {} { {} = {}; break }", {condition(draft, 0), place, literal(draft, type)});
    if (draft.percent(15)) draft.emit("{} = {}", {element(draft, type, Use::Write), expression(draft, type, 0)});
  });
}

/// A test of whether `value` beats `best`, as the smaller or as the larger.
Text beats(Draft& draft, const Text& value, const Text& best, bool is_smaller) {
  const char* pattern = draft.random.pick(
      {"({0} < {1})", "({0} < {1})", "({1} > {0})", "({0} <= {1})", "(!({0} >= {1}))", "(!({0} > {1}))"});
  return is_smaller ? format(pattern, {value, best}) : format(pattern, {best, value});
}

}  // namespace

void state_in_element(Draft& draft) {
  const Type type = draft.number_type();
  const Text place = element(draft, type, Use::Write);
  for (int count = draft.between(2, 4); count > 0; --count) {
    if (draft.percent(20)) {
      change_in_inner_loop(draft, type, place);
    } else {
      change_element(draft, type, place);
    }
    if (draft.percent(15)) statements(draft);
  }
  if (draft.percent(30)) observe(draft, {place, type});
}

void relaxed_row(Draft& draft) {
  const Type type = draft.number_type();
  const Loop loop = draft.loops().back();
  const int scale = draft.random.pick({1, 1, 1, 2});
  const Text row = array_of(draft, type, {{loop.extent, scale, 4}}, Use::Write);
  const auto place = [&](int offset) {
    return format("{}[{} * {} + {}]", {row, std::to_string(scale), loop.index, std::to_string(offset)});
  };
  const int ahead = draft.between(1, 3);
  for (int count = draft.between(1, 3); count > 0; --count) {
    const Text stored = place(draft.percent(80) ? ahead : draft.between(0, 3));
    const char* pattern = draft.random.pick({"{0} = {1}", "{0} = max({0}, {1})", "if {1} < {0} { {0} = {1} }",
                                             "if {2} { {0} = {1} }", "if {2} { {0} = {1} } else { {0} = {3} }"});
    const Text earlier = kept_exact(draft, type, place(draft.between(0, 1)));
    draft.emit(pattern, {stored, format("({} + {})", {earlier, expression(draft, type, 0)}), condition(draft, 0),
                         literal(draft, type)});
  }
}

void best_position(Draft& draft) {
  const Type type = draft.number_type();
  const Loop loop = draft.loops().back();
  const Text best = draft.fresh("best");
  const Text first = draft.may_fail && draft.percent(40) ? draft.bounded_parameter("i64", "-1", "9") : "0";
  Scope& scope = draft.before_loop(0, [&] { draft.emit("var {} = {}", {best, first}); });
  scope.live_outs.push_back({best, "i64"});

  const Text items = array_of(draft, type, {{loop.extent}}, draft.percent(90) ? Use::Read : Use::Write);
  const Text shift = draft.percent(90) ? invariant(draft, type) : expression(draft, type, 0);
  const char* key = draft.random.pick({"{0}[{1}]", "{0}[{1}]", "{3}({0}[{1}] - {2})", "max({2}, {0}[{1}])"});
  Text test = beats(draft, format(key, {items, loop.index, shift, type}), format(key, {items, best, shift, type}),
                    draft.percent(50));
  if (draft.percent(25)) test = format(draft.percent(70) ? "{} && {}" : "{} || {}", {condition(draft, 0), test});
  const Text taken = draft.percent(92) ? loop.index : loop.index + " / 2";
  draft.emit(draft.percent(75) ? "if {1} { {0} = {2} }" : "{0} = {1} ? {2} : {0}", {best, test, taken});
}

void both_extremes(Draft& draft) {
  const Type type = draft.number_type();
  const Text value = draft.fresh("v");
  draft.emit("let {} = {}", {value, expression(draft, type)});
  const Text low = carry(draft, type, "low");
  Text high = draft.fresh("high");
  if (draft.percent(50)) {
    draft.before_loop(0, [&] { draft.emit("var {} = {}", {high, low}); }).live_outs.push_back({high, type});
  } else {
    high = carry(draft, type, "high");
  }
  const auto take = [&](const Text& extreme) {
    draft.emit("{} = {}", {extreme, value});
    if (draft.percent(30)) draft.emit("{} = {}", {carry(draft, "i64", "at"), loop_index(draft)});
    if (draft.percent(30)) draft.emit("{} = {}", {carry(draft, "bool", "found"), draft.one_of({"true", "false"})});
  };
  const bool is_low_first = draft.percent(50);
  draft.block("if " + beats(draft, value, low, is_low_first), [&] { take(low); });
  if (draft.percent(25)) return;
  const bool is_smaller = draft.percent(90) ? !is_low_first : is_low_first;
  draft.block("else if " + beats(draft, value, high, is_smaller), [&] { take(high); });
}

void roundabout_value(Draft& draft) {
  const Type type = draft.number_type();
  const Text value = draft.fresh("v");
  draft.emit("let {} = {}", {value, expression(draft, type)});
  Text result;
  if (is_float(type) && !draft.is_fast && draft.percent(40)) {
    const Text exponent = draft.one_of({"2.0", "-1", "0.5", "1.5", "-0.5", "5.0", "6.0", "12", "-3", "7.5", "0"});
    result = format("pow({}, {})", {value, exponent});
  } else if (draft.percent(70)) {
    result = format("({0} {1} {2} ? {2} : {0} {3} {4} ? {4} : {0})",
                    {value, draft.one_of({"<", "<=", ">", ">="}), literal(draft, type),
                     draft.one_of({"<", "<=", ">", ">="}), literal(draft, type)});
  } else {
    result = format("({} ? ({} ? {} : {}) : {})", {condition(draft, 0), condition(draft, 0), draft.number(0, 1),
                                                   draft.number(0, 1), format("{}({})", {type, draft.number(0, 2)})});
  }
  observe(draft, {result, type});
}

}  // namespace lanewise::generator
