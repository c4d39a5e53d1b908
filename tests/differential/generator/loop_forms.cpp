#include "differential/generator/loop_forms.h"

#include <array>
#include <utility>

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

/// Declares an observed variable before the innermost loop, or sometimes before the one around it.
Text declare(Draft& draft, const Type& type, const Text& first) {
  const Variable variable{draft.fresh("state"), type};
  Scope& loop = draft.before_loop(draft.percent(15) ? 1 : 0, [&] {
    draft.emit("var {0}: {1} = {1}({2})", {variable.name, type, first});
  });
  if (draft.percent(75)) loop.live_outs.push_back(variable);
  return variable.name;
}

/// A small number, known or not, or now and then an `i64` of any size.
Text amount(Draft& draft) {
  if (draft.percent(60)) return draft.number(0, 3);
  if (draft.percent(20)) return format("i64({})", {invariant(draft, "i64")});
  return format("i64({})", {draft.bounded_parameter(draft.one_of({"i64", "i32"}), "-2", draft.one_of({"6", "40"}))});
}

void visit_element(Draft& draft, const Dimension& dimension, const Text& subscript) {
  const Type type = draft.number_type();
  if (draft.percent(60)) {
    observe(draft, {format("{}[{}]", {array_of(draft, type, {dimension}, Use::Read), subscript}), type});
  } else {
    draft.emit("{}[{}] {} {}", {array_of(draft, type, {dimension}, Use::Write), subscript, draft.one_of({"=", "+="}),
                                expression(draft, type, 1)});
  }
}

/// Brings `position` into `0..extent`.
Text confined(Draft& draft, const Text& position, const Text& extent) {
  return format(draft.random.pick({"clamp({0}, 0, {1} - 1)", "max(min({0}, {1} - 1), 0)", "mod_floor({0}, {1})",
                                   "(({0}) % {1} + {1}) % {1}", "abs(({0} + {1}) % {1})", "min(abs({0}), {1} - 1)",
                                   "({0} < 0 ? 0 : {0} >= {1} ? {1} - 1 : {0})"}),
                {position, extent});
}

Text counter_test(Draft& draft, const Loop& loop) {
  const Text moving =
      format(draft.random.pick({"{0}", "{0}", "{0}", "{0} + {1}", "{1} - {0}", "2 * {0}", "3 * {0} - {1}"}),
             {loop.index, amount(draft)});
  const Text fixed =
      format(draft.random.pick({"{1}", "{1}", "{0} - {1}", "{0} - 1", "{0} / 2", "m"}), {loop.extent, amount(draft)});
  return format("({} {} {})", {moving, draft.one_of({"==", "==", "!=", "<", "<=", ">", ">="}), fixed});
}

/// Computes in the counter's own type, which may wrap.
void use_narrow_counter(Draft& draft, const Variable& counter, const Text& extent) {
  const char* subscript = draft.random.pick({"{0} / 8", "({0} + 1) >> 1", "{0} & 7", "{0} % 4", "min({0} + 2, {1})",
                                             "{0} == 0 ? {0} : {0} - 1", "max({0}, 1) - 1", "{0} ^ 1"});
  const Text end = format("{}({})", {counter.type, extent});
  const auto use = [&] { visit_element(draft, {extent, 1, 20}, format(subscript, {counter.name, end})); };
  if (draft.percent(60)) return use();
  const char* test = draft.random.pick({"{0} + 1 == {1}", "{0} != 0", "{0} - 1 < {1} - 2", "{0} + {2} > {1}"});
  draft.block("if " + format(test, {counter.name, end, format("{}({})", {counter.type, amount(draft)})}), use);
}

/// One of the statements of an unrolled body, with `@` for the element's position.
Text repeatable_statement(Draft& draft, bool may_leave) {
  const Type type = draft.number_type();
  const Dimension dimension{"n", 1, 20};
  const auto read = [&] {
    return format("{}[@ + {}]", {array_of(draft, type, {dimension}, Use::Read), draft.one_of({"0", "0", "0", "1"})});
  };
  const Text value = format(draft.random.pick({"{0}", "{0} + {1}", "max({0}, {1})", "{0} - {2}"}),
                            {read(), read(), invariant(draft, type)});
  if (may_leave && draft.percent(40)) {
    const Text place = declare(draft, "i64", "-1");
    const char* pattern = draft.random.pick({"if {} == {} { {} = @; break }", "if {} == {} { {} = @; break }",
                                             "if {} == {} { if @ < n + 4 { {} = @; break } }"});
    return format(pattern, {value, invariant(draft, type), place});
  }
  if (draft.percent(50)) return format("{} += {}", {carry(draft, type, "s"), value});
  const Text store =
      format("{}[@] = {}", {array_of(draft, type, {dimension}, Use::Write), draft.is_fast ? read() : value});
  return draft.percent(25) ? format("if {} > {} { {} }", {read(), invariant(draft, type), store}) : store;
}

Text replaced(Text text, char mark, const Text& replacement) {
  for (std::size_t at = text.find(mark); at != Text::npos; at = text.find(mark)) text.replace(at, 1, replacement);
  return text;
}

}  // namespace

void flag(Draft& draft) {
  const Loop loop = draft.loops().back();
  const bool is_bool = draft.percent(60);
  const Text lowered = is_bool ? draft.one_of({"false", "true"}) : draft.one_of({"-1", "-1", "0"});
  const Text name = declare(draft, is_bool ? "bool" : "i64", lowered);
  const Text raised = is_bool ? "!" + lowered : draft.percent(70) ? loop.index : name + " + 1";
  const Text is_lowered =
      is_bool ? (lowered == "true" ? name : "!" + name)
              : format(draft.random.pick({"({0} == {1})", "({0} <= {1})", "({0} < 0)"}), {name, lowered});
  if (draft.percent(30)) draft.emit("if !{} { break }", {is_lowered});
  do {
    const Text test = format(draft.random.pick({"{0}", "{0} && {1}", "{1} && {0}", "{0} || {1}", "{1}"}),
                             {is_lowered, draft.percent(60) ? rare_condition(draft) : condition(draft, 0)});
    draft.block("if " + test, [&] {
      if (draft.percent(40)) last_value(draft);
      const Text other = is_bool ? condition(draft, 0) : lowered;
      draft.emit("{} = {}", {name, draft.percent(85) ? raised : other});
    });
    if (draft.percent(50)) draft.block("else", [&] { statements(draft); });
  } while (draft.percent(25));
}

void border(Draft& draft) {
  const std::vector<Loop> loops = draft.loops();
  const Loop loop = draft.percent(80) ? loops.back() : draft.random.pick(loops);
  do {
    if (draft.percent(50)) {
      const Text position = format("{} {} {}", {loop.index, draft.one_of({"+", "-"}), amount(draft)});
      visit_element(draft, {loop.extent}, confined(draft, position, loop.extent));
      continue;
    }
    Text test = counter_test(draft, loop);
    if (draft.percent(40)) test += draft.one_of({" && ", " || "}) + counter_test(draft, loop);
    draft.block("if " + test, [&] { statements(draft); });
    if (draft.percent(50)) draft.block("else", [&] { store(draft); });
  } while (draft.percent(40));
}

void window(Draft& draft) {
  const Loop loop = draft.loops().back();
  const Type type = draft.number_type();
  const Variable total{draft.fresh("w"), type};
  const Text array = array_of(draft, type, {{loop.extent}}, Use::Read);
  const Text radius =
      draft.percent(40) ? draft.number(1, 2) : draft.bounded_parameter(draft.one_of({"i64", "i32"}), "-1", "5");
  const Text tap = draft.fresh("t");
  const auto read = [&](const Text& index) {
    const Text element = format("{}[{}]", {array, index});
    return array.starts_with('y') ? kept_exact(draft, type, element) : element;  // One that is written may have grown.
  };
  draft.emit("var {}: {} = 0", {total.name, type});
  if (draft.percent(25)) {
    const char* range = draft.random.pick({"max({0} - {1}, 0)..min({0} + {1} + 1, {2})", "max({0} - {1}, 0)..{0}"});
    draft.emit("for {} in {} { {} += {} }",
               {tap, format(range, {loop.index, radius, loop.extent}), total.name, read(tap)});
    return observe(draft, total);
  }
  const bool is_absolute = draft.percent(30);
  const Text range = format(is_absolute ? "{0} - {1}..{0} + {1} + 1" : draft.random.pick({"-{1}..{1} + 1", "0..{1}"}),
                            {loop.index, radius});
  const Text position =
      is_absolute ? tap : format(draft.random.pick({"{} + {}", "{} - {}", "{} + 2 * {} - 1"}), {loop.index, tap});
  const char* body = draft.random.pick({"{0} += {2}", "{0} += {2}", "if {3} >= 0 && {3} < {4} { {0} += {1} }",
                                        "if {3} < 0 || {3} >= {4} { break }; {0} += {1}"});
  draft.emit("for {} in {} { {} }",
             {tap, range,
              format(body, {total.name, read(position), read(confined(draft, position, loop.extent)), position,
                            loop.extent})});
  observe(draft, total);
}

void ring(Draft& draft) {
  const Loop loop = draft.loops().back();
  const Dimension dimension = draft.random.pick(
      {Dimension{"32"}, Dimension{"64"}, Dimension{"37"}, Dimension{"m", 1, 17}, Dimension{"m", 1, 1}});
  const Type type = draft.one_of({"i64", "i64", "i64", "i32", "u32", "u64", "u8"});
  const Text size = format("{}({})", {type, dimension.text()});
  if (draft.percent(50)) {
    do {
      const Text head = draft.percent(50) ? invariant(draft, type) : format("{}({})", {type, amount(draft)});
      const Text position =
          format(draft.random.pick({"{0} + {1}({2})", "{0} + {1}({2})", "{0} - {1}({2})", "{0} + {1}(2 * {2})"}),
                 {format("{}({})", {type, head}), type, loop.index});
      const char* wrapped =
          draft.random.pick({"{1}({0}) & {1}({2} - 1)", "mod_floor({1}({0}), {2})", "{1}({1}({0}) % {2} + {2}) % {2}"});
      visit_element(draft, dimension, format(wrapped, {position, type, size}));
    } while (draft.percent(40));
    return;
  }
  const Text cursor = declare(draft, type, format("mod_floor({}, {})", {amount(draft), dimension.text()}));
  if (draft.percent(80)) visit_element(draft, dimension, cursor);
  draft.emit(
      draft.random.pick({"{0} += 1; if {0} == {1} { {0} = 0 }", "{0} += 1; if {0} >= {1} { {0} = {2}({0} - {1}) }",
                         "{0} = {2}({0} + 1) % {1}", "{0} = {2}({0} + 1) & {2}({1} - 1)", "{0} = {2}({0} + 2) % {1}",
                         "{0} = {0} == 0 ? {2}({1} - 1) : {2}({0} - 1)", "{0} = {2}({0} + {1} - 1) % {1}",
                         "if {2}({0} + 1) < {1} { {0} += 1 } else { {0} = 0 }"}),
      {cursor, size, type});
  if (draft.percent(50)) visit_element(draft, dimension, cursor);
}

void spelt_loop(Draft& draft) {
  if (draft.loops().size() > 1) return update(draft);
  const Text extent = draft.loops().empty() ? "n" : "m";
  const Variable counter{draft.fresh("c"), draft.one_of({"i64", "i64", "i32", "u32", "u64"})};
  const bool descends = draft.percent(35);
  const Text step = draft.one_of({"1", "1", "1", "2", "3", "4"});
  const Text end = draft.percent(50) || counter.type == "u64" ? format("{}({})", {counter.type, extent}) : extent;
  draft.emit("var {0} = {1}({2})", {counter.name, counter.type, descends ? extent : "0"});
  const bool may_differ = step == "1" && draft.percent(40);
  const char* rising =
      may_differ ? "{0} != {1}" : draft.random.pick({"{0} < {1}", "{0} + {2} <= {1}", "{0} + 1 < {1}"});
  const char* falling = may_differ ? "{0} != 0" : draft.random.pick({"{0} >= {2}", "{0} > {2}"});
  Text test = format(descends ? falling : rising, {counter.name, end, step});

  const Text done = draft.percent(25) ? draft.fresh("done") : "";
  if (!done.empty()) {
    draft.emit("var {} = false", {done});
    test = format(draft.random.pick({"{0} && !{1}", "!{1} && {0}"}), {test, done});
  }
  const Loop loop{.index = format("i64({})", {counter.name}), .extent = extent, .may_continue = false};
  run_loop(draft, "while " + test, loop, [&] {
    if (descends) draft.emit("{} -= {}", {counter.name, step});
    statements(draft);
    if (step != "1" && draft.percent(60)) {
      const char* part =
          draft.random.pick({"{0} / {1}", "({0} + 1) / {1}", "{0} >> 1", "{0} % {1}", "abs(({0} - 5) / {1})"});
      visit_element(draft, {extent, 1, 20}, format(part, {loop.index, step}));
    }
    if (counter.type != "i64" && draft.percent(50)) use_narrow_counter(draft, counter, extent);
    const Text advance = descends ? "" : format("{} += {}", {counter.name, step});
    if (done.empty()) return draft.emit("{}", {advance});
    draft.emit(draft.random.pick({"if {1} { {0} = true } else { {2} }", "{0} = {1}; {2}"}),
               {done, rare_condition(draft), advance});
  });
  if (draft.percent(70)) observe(draft, counter);
}

void strip_mined_loop(Draft& draft) {
  const Loop loop{.index = draft.fresh("i_"), .extent = "n"};
  const Text strip = draft.fresh("strip");
  const Text length = draft.one_of({"2", "3", "8", "32"});
  const auto [strips, range, index] = draft.random.pick<std::array<const char*, 3>>({
      {"0..n step {0}", "{1}..min({1} + {0}, n)", "at"},
      {"0..n step {0}", "0..min({0}, n - {1})", "{1} + at"},
      {"0..n / {0}", "0..{0}", "{0} * {1} + at"},
      {"1..n / {0}", "{0} * {1} - 1..{0} * {1} + {0} - 1", "at"},
      {"0..n / {0}", "1..{0}", "{0} * {1} + at"},
  });
  const Text header =
      format("for {} in {} { for at in {}", {strip, format(strips, {length}), format(range, {length, strip})});
  const Scope scope = draft.block(
      header,
      [&] {
        draft.emit("let {} = {}", {loop.index, format(index, {length, strip})});
        if (draft.percent(15)) draft.scopes.back().variables.push_back({strip, "i64"});
        statements(draft);
      },
      loop);
  draft.emit("}");
  for (const Variable& variable : scope.live_outs) observe(draft, variable);
}

void repeated_body(Draft& draft) {
  const int copies = draft.random.pick({2, 2, 3, 4});
  const Text counter = draft.fresh("i_");
  const Loop loop{.index = "($)", .extent = "n", .may_continue = false};
  const char* range = draft.may_fail ? "0..n step {0}" : "0..n - {0} + 1 step {0}";
  run_loop(draft, format("for {} in {}", {counter, format(range, {std::to_string(copies)})}), loop, [&] {
    statements(draft);
    const std::vector<Text> lines = std::exchange(draft.scopes.back().lines, {});
    for (int copy = 0; copy < copies; ++copy) {
      const Text position = format("{} + {}", {counter, std::to_string(draft.percent(3) ? 0 : copy)});
      draft.block("if true", [&] {
        for (const Text& line : lines) draft.scopes.back().lines.push_back(replaced(line, '$', position));
      });
    }
  });
}

void unrolled_loop(Draft& draft) {
  const int copies = draft.random.pick({2, 2, 3, 4});
  const Text factor = std::to_string(copies);
  const bool is_scaled = draft.percent(30);
  const Loop loop{.index = draft.fresh("i_"), .extent = "n", .may_continue = false};
  const Text range =
      format(is_scaled ? "0..n / {0}" : draft.random.pick({"0..n step {0}", "1..n - 1 step {0}"}), {factor});
  const Type type = draft.number_type();
  const std::array parts{draft.fresh("part"), draft.fresh("part")};
  for (const Text& part : parts) draft.emit("var {}: {} = 0", {part, type});
  run_loop(draft, format("for {} in {}", {loop.index, range}), loop, [&] {
    std::vector<Text> lines{repeatable_statement(draft, /*may_leave=*/true)};
    if (draft.percent(40)) {
      const Text array = array_of(draft, type, {{"n", 1, 20}}, Use::Read);
      lines.push_back(format(draft.random.pick({"$ += {0}[@]", "if {0}[@] > 1 { $ += 1 }"}), {array}));
    }
    while (draft.percent(30)) lines.push_back(repeatable_statement(draft, /*may_leave=*/false));
    const auto emit_copy = [&](const Text& line, int copy) {
      const int offset = draft.percent(4) ? draft.between(0, copies) : copy;
      draft.emit("{}", {replaced(replaced(line, '$', parts[copy % 2]), '@',
                                 format(is_scaled ? "{1} * {0} + {2}" : "{0} + {2}",
                                        {loop.index, factor, std::to_string(offset)}))});
    };
    const bool is_interleaved = draft.percent(30);
    const int count = static_cast<int>(lines.size());
    for (int k = 0; k < copies * count; ++k) {
      emit_copy(lines[is_interleaved ? k / copies : k % count], is_interleaved ? k % copies : k / count);
    }
  });
  const char* use = draft.random.pick({"{2}({0} + {1})", "{2}({0} + {1})", "{2}({0} - {1})", "{0}"});
  observe(draft, {format(use, {parts[0], parts[1], type}), type});
}

}  // namespace lanewise::generator
