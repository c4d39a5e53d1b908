// Statements that write arrays.

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

void update_place(Draft& draft, const Type& type, const Text& place) {
  if (!is_bool(type) && draft.percent(15)) {
    draft.emit("{0} = {1}({0}, {2})", {place, draft.one_of({"min", "max"}), expression(draft, type)});
    return;
  }
  const Text op = is_bool(type)    ? draft.one_of({"|", "&", "^"})
                  : is_float(type) ? draft.one_of({"+", "+", "-", draft.is_fast ? "+" : "*"})
                                   : draft.one_of({"+", "+", "+", "-", "*", "^", "|"});
  draft.emit("{} {}= {}", {place, op, draft.percent(25) ? literal(draft, type) : expression(draft, type)});
}

/// Starts at 0 before the innermost loop, so one step in each iteration keeps it below that loop's extent.
Text declare_counter(Draft& draft) {
  const Variable counter{draft.fresh("count"), draft.one_of({"i64", "i64", "i64", "i32", "u32"})};
  draft.before_loop(0,
                    [&] {
                      draft.emit("var {}: {} = 0", {counter.name, counter.type});
                    })
      .live_outs.push_back(counter);
  return counter.name;
}

/// A counter's array is mostly long enough.
Text counted_array(Draft& draft, const Type& type, int scale, Use use) {
  const Text extent = draft.may_fail && draft.percent(50) ? "m" : draft.loops().back().extent;
  return array_of(draft, type, {{extent, scale}}, use);
}

}  // namespace

void store(Draft& draft) {
  const Type type = draft.any_type();
  draft.emit("{} = {}", {element(draft, type, Use::Write), expression(draft, type)});
}

void update(Draft& draft) {
  const Type type = draft.any_type();
  update_place(draft, type, element(draft, type, Use::Write));
}

void store_on_each_side(Draft& draft) {
  const Type type = draft.any_type();
  const Text place = element(draft, type, Use::Write);
  const auto side = [&] {
    if (draft.percent(15)) statements(draft);
    draft.emit("{} = {}", {place, expression(draft, type)});
    if (draft.percent(15)) statements(draft);
  };
  draft.block("if " + condition(draft, 0), side);
  if (draft.percent(30)) draft.block("else if " + condition(draft, 0), side);
  draft.block("else", side);
}

void scatter(Draft& draft) {
  const Type type = draft.any_type();
  draft.emit("{} = {}", {indexed_element(draft, type, Use::Write), expression(draft, type)});
}

void histogram(Draft& draft) {
  const Type type = draft.number_type();
  update_place(draft, type, indexed_element(draft, type, Use::Write));
}

void compress(Draft& draft) {
  const Text counter = declare_counter(draft);
  const auto push = [&](int scale) {
    const Type type = draft.any_type();
    draft.emit("{}[{}] = {}", {counted_array(draft, type, scale, Use::Write), counter, expression(draft, type)});
  };
  if (draft.percent(10)) {
    push(1);
    draft.emit("{} += {} ? 1 : 0", {counter, condition(draft, 0)});
    return;
  }
  const int steps = draft.percent(10) ? 2 : 1;
  draft.block("if " + condition(draft, draft.between(0, 1)), [&] {
    for (int step = 0; step < steps; ++step) {
      do push(steps);
      while (draft.percent(25));
      draft.emit("{} += 1", {counter});
    }
    if (draft.percent(15)) statements(draft);
  });
  if (draft.percent(15)) draft.scopes.back().variables.push_back({format("i64({})", {counter}), "i64"});
}

void expand(Draft& draft) {
  const Text counter = declare_counter(draft);
  const Type type = draft.any_type();
  draft.block("if " + condition(draft, 0), [&] {
    const Text name = draft.fresh("v");
    draft.emit("let {} = {}[{}]", {name, counted_array(draft, type, 1, Use::Read), counter});
    draft.emit("{} += 1", {counter});
    draft.scopes.back().variables.push_back({name, type});
    observe(draft, {name, type});
    if (draft.percent(25)) statements(draft);
  });
}

void channel_group(Draft& draft) {
  const Type type = draft.number_type();
  draft.channels = draft.random.pick({2, 2, 3, 3, 4, 4, 4, 8});
  if (draft.percent(50)) {
    const Text state = carry(draft, type, "s");
    const char* pattern = draft.is_fast || draft.percent(50) ? "{0} += {1}" : "{0} = ({0} * {2}) + {1}";
    draft.emit(pattern, {state, expression(draft, type), invariant(draft, type)});
    if (draft.percent(50)) draft.emit("{} = {}", {element(draft, type, Use::Write), state});
  } else {
    const char* pattern = draft.percent(70) ? "{} = {}" : "{} = {} + @";
    draft.emit(pattern, {element(draft, type, Use::Write), expression(draft, type)});
  }
  draft.channels = 0;
}

void scratch_array(Draft& draft) {
  const Type type = draft.number_type();
  const Text name = draft.fresh("t");
  const int size = draft.random.pick({2, 4, 8});
  const auto declare = [&] {
    const Text extra = draft.percent(15) ? " + m" : "";
    draft.emit("var {}: {}[{}{}]", {name, type, std::to_string(size), extra});
  };
  if (draft.percent(20)) {
    draft.before_loop(0, declare);
  } else {
    declare();
  }
  const auto place = [&] {
    if (draft.percent(40)) return format("{}[{}]", {name, draft.number(0, size - 1)});
    return format("{}[({} & {})]", {name, expression(draft, draft.integer_type(), 0), std::to_string(size - 1)});
  };
  if (draft.percent(60)) {
    const Loop loop{draft.fresh("j"), std::to_string(size)};
    const auto fill = [&] { draft.emit("{}[{}] = {}", {name, loop.index, expression(draft, type)}); };
    draft.block(format("for {} in 0..{}", {loop.index, loop.extent}), fill, loop);
  }
  do update_place(draft, type, place());
  while (draft.percent(40));
  observe(draft, {draft.percent(75) ? place() : format("max({})", {name}), type});
}

}  // namespace lanewise::generator
