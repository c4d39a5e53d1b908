// Branches, exits, loops and calls.

#include <algorithm>
#include <utility>

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"
#include "differential/text.h"

namespace lanewise::generator {
namespace {

constexpr std::size_t kDeepestNest = 3;

/// One loop of a nest is long.
Text choose_extent(Draft& draft) {
  const std::vector<Loop> loops = draft.loops();
  if (loops.empty()) return draft.percent(draft.has_nests ? 55 : 96) ? "n" : draft.one_of({"m", "m", "m", "4", "19"});
  const auto long_loops = std::ranges::count(loops, "n", &Loop::extent);
  if (long_loops == 0 && draft.percent(85)) return "n";
  if (long_loops == 1 && loops.size() == 1 && draft.percent(15)) {
    draft.is_quadratic = true;
    return "n";
  }
  return draft.percent(55) && loops.size() == 1 ? "m" : draft.one_of({"2", "3", "4", "4", "5", "8"});
}

Text choose_range(Draft& draft, Loop& loop) {
  for (const Loop& outer : draft.loops()) {
    if (outer.extent != loop.extent || draft.percent(40)) continue;
    return format(draft.random.pick({"0..{0}", "0..{0} + 1", "{0}..{1}", "{0} + 1..{1}"}), {outer.index, loop.extent});
  }
  if (draft.may_fail && draft.percent(25)) {
    return format("{}..{} + {}",
                  {draft.bounded_parameter("i64", "-1", "4"), loop.extent, draft.bounded_parameter("i32", "-2", "3")});
  }
  switch (draft.between(0, 19)) {
    case 0:
    case 1: return format("{} - 1..-1 step -{}", {loop.extent, draft.one_of({"1", "1", "1", "2"})});
    case 2: return format("0..{} step {}", {loop.extent, draft.one_of({"2", "2", "3", "4"})});
    case 3:
      if (draft.percent(40)) return format("0..{} step {}", {loop.extent, draft.bounded_parameter("i32", "1", "4")});
      return format("{}..{}", {draft.bounded_parameter("i64", "0", "9"), loop.extent});
    case 4: return format(draft.random.pick({"0..{} / 2", "0..min({}, 37)", "1..{}", "0..{} - 1"}), {loop.extent});
    case 5:
    case 6:
      loop.margin = draft.random.pick({1, 1, 2, 4});
      return format("{0}..{1} - {0}", {std::to_string(loop.margin), loop.extent});
    default: return "0.." + loop.extent;
  }
}

/// The index is a variable, which is observed after the loop. `more` adds to the condition.
void while_loop(Draft& draft, Loop loop, const std::function<Text()>& more) {
  const Variable counter{loop.index, draft.one_of({"i64", "i64", "i64", "i32", "u32"})};
  const bool descends = is_signed(counter.type) && draft.percent(15);
  draft.emit("var {0} = {1}({2})", {counter.name, counter.type, descends ? loop.extent + " - 1" : "0"});
  loop.may_continue = false;
  loop.index = format("i64({})", {counter.name});
  const char* bound = descends ? draft.random.pick({"({0} >= 0)", "({0} > 0)"})
                               : draft.random.pick({"({0} < {1})", "({0} < {1})", "({0} < {1})", "({0} < {2}({1}))",
                                                    "({0} != {1})", "({0} <= {1} - 1)"});
  // The rest of the condition may read what the loop's index reaches.
  draft.scopes.push_back({loop});
  Text test = format(bound, {counter.name, loop.extent, counter.type});
  // As in strlen, only the data or a failing index ends the loop.
  if (draft.may_fail && draft.percent(40)) {
    test = format("({}[{}] != 0)", {array_of(draft, "u8", {{loop.extent}}, Use::Read), counter.name});
  }
  test += more();
  draft.scopes.pop_back();

  const bool tests_inside = draft.percent(25);
  run_loop(draft, tests_inside ? "while true" : "while " + test, loop, [&] {
    if (tests_inside) draft.emit("if !({}) { break }", {test});
    if (draft.percent(85)) statements(draft);
    draft.emit("{} {}= 1", {counter.name, descends ? "-" : "+"});
  });
  if (draft.percent(70)) observe(draft, counter);
}

void return_results(Draft& draft) {
  std::vector<Text> values;
  for (const Type& type : draft.results) values.push_back(expression(draft, type, draft.between(0, 1)));
  if (!values.empty() && draft.results[0] == "i64" && draft.percent(60)) values[0] = draft.loops().back().index;
  draft.emit("return {}", {differential::join(values, ", ")});
}

/// Works on the parameters, which are the variables in scope, and on a state of the result's type.
void function_body(Draft& draft, const Type& type) {
  const auto leave_early = [&] { draft.emit("if {} { return {} }", {condition(draft, 0), expression(draft, type)}); };
  while (draft.percent(50)) leave_early();
  draft.emit("var state = {}", {expression(draft, type)});
  draft.scopes.back().variables.push_back({"state", type});
  if (draft.percent(70)) {
    const Text limit = draft.percent(50) ? draft.number(1, 12) : format("({} & 7)", {expression(draft, "i32", 0)});
    draft.block("for turn in 0.." + limit, [&] {
      draft.scopes.back().variables.push_back({"turn", "i64"});
      do {
        if (draft.percent(40)) leave_early();
        if (draft.percent(30)) draft.emit("if {} { {} }", {condition(draft, 0), draft.one_of({"break", "continue"})});
        draft.emit("state = {}", {expression(draft, type, 2)});
      } while (draft.percent(30));
    });
  }
  draft.emit("return state");
}

}  // namespace

void branch(Draft& draft) {
  const auto body = [&] { statements(draft); };
  std::vector<Text> headers{"if " + condition(draft, draft.between(0, 1))};
  while (draft.percent(headers.size() == 1 ? 15 : 45)) headers.push_back("else if " + condition(draft, 0));
  for (const Text& header : headers) draft.block(header, body);
  if (draft.percent(40)) draft.block("else", body);
}

void early_exit(Draft& draft) {
  const Loop loop = draft.loops().back();
  const auto leave = [&] {
    if (draft.percent(draft.loops().size() == 1 ? 55 : 88)) return draft.emit("break");
    return_results(draft);
  };
  draft.block("if " + rare_condition(draft), [&] {
    if (draft.percent(25)) store(draft);
    if (draft.percent(30)) last_value(draft);
    if (draft.percent(88)) return leave();
    draft.block(format("if {} < {}", {loop.index, loop.extent}), leave);  // Only a proof shows that it always leaves.
  });
}

void skip_rest(Draft& draft) {
  do {
    if (draft.loops().back().may_continue) draft.emit("if {} { continue }", {condition(draft, 0)});
  } while (draft.percent(25));
  store(draft);
}

void assertion(Draft& draft) {
  const Text test = format("({} && {})", {rare_condition(draft), rare_condition(draft)});
  draft.emit(draft.percent(70) ? "assert(!{})" : "if {} { unreachable }", {test});
}

void counted_loop(Draft& draft) {
  if (draft.loops().size() >= kDeepestNest) return update(draft);
  Loop loop{draft.fresh("i_"), choose_extent(draft)};
  const bool may_leave = std::ranges::count(draft.statements, &early_exit) > 0;
  if (draft.percent(may_leave ? 25 : 4)) {
    return while_loop(draft, loop, [&] { return may_leave ? format(" && !{}", {rare_condition(draft)}) : ""; });
  }
  const Text range = choose_range(draft, loop);
  run_loop(draft, format("for {} in {}", {loop.index, range}), loop, [&] {
    if (draft.has_nests && draft.loops().size() == 1 && draft.percent(60)) {
      counted_loop(draft);
    } else {
      statements(draft);
    }
  });
}

void divergent_loop(Draft& draft) {
  if (draft.loops().size() >= kDeepestNest) return reduction(draft);
  const Loop loop{draft.fresh("j"), draft.one_of({"m", "8", "8", "13"})};
  if (draft.percent(35)) {
    const Text bound = format("(i64({}) & 7)", {expression(draft, draft.integer_type(), 0)});
    const Text range =
        format(draft.random.pick({"0..min({0}, {1})", "0..min({0}, {1})", "{0}..{1}"}), {bound, loop.extent});
    return run_loop(draft, format("for {} in {}", {loop.index, range}), loop, [&] { statements(draft); });
  }
  if (draft.percent(40)) return while_loop(draft, loop, [&] { return " && " + condition(draft, 1); });

  // An orbit, as in the Mandelbrot set: the state decides when to stop.
  const Variable state{draft.fresh("z"), draft.number_type()};
  draft.emit("var {} = {}", {state.name, expression(draft, state.type)});
  draft.scopes.back().variables.push_back(state);
  const Text steps = draft.fresh("steps");
  draft.emit("var {}: {} = 0", {steps, draft.one_of({"i32", "i64", "u8"})});
  const Text test = format("({} < {}) && ({} {} {})", {steps, loop.extent, state.name, draft.one_of({"<", ">", "!="}),
                                                       invariant(draft, state.type)});
  run_loop(draft, "while " + test, {format("(i64({}) - 1)", {steps}), loop.extent}, [&] {
    draft.emit("{} += 1", {steps});
    if (draft.percent(35)) statements(draft);
    draft.emit("{} = {} + {}", {state.name, kept_exact(draft, state.type, state.name), expression(draft, state.type)});
  });
  observe(draft, draft.percent(50) ? state : Variable{format("i32({})", {steps}), "i32"});
}

void idle_loop(Draft& draft) {
  const Loop loop = draft.loops().back();
  const Variable counter{draft.fresh("c"), draft.one_of({"i64", "i64", "i64", "i32"})};
  const Variable total{draft.fresh("total"), "i64"};
  const Text end = format("({}({}) & 7)", {counter.type, expression(draft, draft.integer_type(), 0)});
  const char* pattern = draft.random.pick({
      "var {0} = {1}; while {0} >= 0 { {0} -= {3}; {2} += 3 }",
      "var {0} = {1}; while {0} > 0 { {0} -= {3}; {2} += 3 }",
      "var {0} = {4}(0); while {0} <= {1} { {0} += {3}; {2} += 3 }",
      "var {0} = {4}(0); while true { if {1} <= {0} { if {5} { break } }; {0} += {3}; {2} += 3 }",
      "var {0} = {4}(0); while {0} * {0} < {1} { {0} += {3}; {2} += 3 }",
  });
  const Text bound = draft.fresh("bound");
  draft.emit("let {} = {}; var {} = 0", {bound, end, total.name});
  draft.emit(pattern, {counter.name, bound, total.name, draft.number(1, 2), counter.type,
                       format("{} < {}", {loop.index, loop.extent})});
  if (draft.percent(50)) return observe(draft, total);
  // Where the counter ended is no induction of the loop around.
  const Text array = array_of(draft, draft.integer_type(), {{loop.extent, 1, 20}}, Use::Write);
  draft.emit("{0}[{1} + {2} + 3] = {0}[{1} + {2} + 2] + 1", {array, loop.index, counter.name});
}

void call(Draft& draft) {
  const Text function = draft.fresh("helper");
  const Variable result{draft.fresh("v"), draft.number_type()};
  const Type second = draft.any_type();
  draft.emit("let {} = {}({}, {})",
             {result.name, function, expression(draft, result.type), expression(draft, second, 0)});
  draft.scopes.back().variables.push_back(result);
  observe(draft, result);

  std::vector<Scope> callers = std::exchange(draft.scopes, {Scope{.variables = {{"u", result.type}, {"w", second}}}});
  draft.in_function = true;
  draft.block(format("fn {0}(u: {1}, w: {2}) -> {1}", {function, result.type, second}),
              [&] { function_body(draft, result.type); });
  draft.items.push_back(differential::join(draft.scopes[0].lines, "\n"));
  draft.in_function = false;
  draft.scopes = std::move(callers);
}

}  // namespace lanewise::generator
