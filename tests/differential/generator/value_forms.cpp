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

void flag_in_element(Draft& draft) {
  const Type type = draft.percent(75) ? "bool" : "u8";
  const Text place = array_of(draft, type, {{"2"}}, Use::Write) + "[1]";
  if (draft.percent(50)) draft.before_loop(0, [&] { draft.emit("{} = {}(0)", {place, type}); });
  const char* pattern = draft.random.pick({"{0} = {2}(bool({0}) || {1})", "if {1} { {0} = {2}(1) }",
                                           "{0} = {2}(bool({0}) != {1})", "if !bool({0}) { {0} = {2}({1}) }"});
  draft.emit(pattern, {place, condition(draft, 0), type});
  if (draft.percent(25)) observe(draft, {place, type});
}

void filled_first(Draft& draft) {
  const Type type = draft.any_type();
  const std::vector<Loop> loops = draft.loops();
  const bool is_matrix = loops.size() > 1 && draft.percent(60);
  std::vector<Dimension> shape{{loops.back().extent}};
  Text subscripts = loops.back().index;
  if (is_matrix) {
    shape.push_back({loops[loops.size() - 2].extent});
    subscripts += ", " + loops[loops.size() - 2].index;
  }
  const Text array = array_of(draft, type, shape, Use::Write);
  draft.before_loop(is_matrix || draft.percent(10) ? 1 : 0, [&] {
    draft.emit("{} = {}",
               {array, draft.percent(60) ? invariant(draft, type) : array_of(draft, type, shape, Use::Read)});
  });
  const Text place = format("{}[{}]", {array, subscripts});
  draft.emit("if {} { {} = {} }", {condition(draft, 0), place, expression(draft, type)});
  if (draft.percent(20)) observe(draft, {place, type});
}

void sliding_window(Draft& draft) {
  const Type type = draft.number_type();
  const Loop loop = draft.loops().back();
  const Text row = array_of(draft, type, {{loop.extent, 1, 4}}, draft.percent(90) ? Use::Read : Use::Write);
  const Text older = draft.fresh("older");
  const Text newer = draft.fresh("newer");
  const int first = loop.margin > 0 ? 1 : 0;
  Scope& scope = draft.before_loop(0, [&] {
    draft.emit("var {} = {}[{}]", {older, row, std::to_string(draft.percent(85) ? first : 2)});
    draft.emit("var {} = {}[{}]", {newer, row, std::to_string(first + 1)});
  });
  if (draft.percent(25)) scope.live_outs.push_back({older, type});
  observe(draft, {format("max({}, {})", {older, newer}), type});
  draft.emit("{0}, {1} = {1}, {2}[{3} + 2]", {older, newer, row, loop.index});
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

void wide_state(Draft& draft) {
  const Type narrow = draft.one_of({"u8", "i8", "i16", "u16", "i32", "u32"});
  const Text value = format("i64({})", {expression(draft, narrow, 0)});
  if (draft.percent(60)) {
    const Text extreme = carry(draft, "i64", "s");
    draft.block("if " + beats(draft, value, extreme, draft.percent(50)), [&] {
      draft.emit("{} = {}", {extreme, value});
      if (draft.percent(40)) draft.emit("{} = {}", {carry(draft, "i64", "at"), loop_index(draft)});
    });
    if (draft.percent(20)) observe(draft, {extreme, "i64"});
    return;
  }
  const Text total = draft.fresh("s");
  Scope& scope = draft.before_loop(0, [&] { draft.emit("var {}: i64 = {}", {total, invariant(draft, "i64")}); });
  const Type kept = draft.one_of({"u8", "i32", "u32"});
  scope.live_outs.push_back({format(draft.percent(85) ? "{}({})" : "{}({} >> 3)", {kept, total}), kept});
  draft.emit(draft.random.pick(
                 {"{0} += {1}", "{0} = 31 * {0} + {1}", "if {2} { {0} ^= {1} << 30 }", "{0} = ({0} & 255) + {1}"}),
             {total, value, condition(draft, 0)});
  if (draft.percent(40)) observe(draft, {format("{}({})", {kept, total}), kept});
  if (draft.percent(10)) observe(draft, {format("(({} & 7) + {})", {total, expression(draft, "i64", 0)}), "i64"});
}

void spelt_out_arithmetic(Draft& draft) {
  const Type narrow = draft.integer_type();
  const Type type = draft.percent(70) ? draft.one_of({"i32", "i64"}) : narrow;
  const Text a = draft.fresh("v");
  const Text b = draft.fresh("v");
  for (const Text& name : {a, b}) draft.emit("let {} = {}({})", {name, type, expression(draft, narrow, 0)});
  const char* pattern = draft.random.pick(
      {"({0} {2} {1} ? {1} - {0} : {0} - {1})", "({0} - {1} {2} 0 ? {1} - {0} : {0} - {1})", "({0} {2} 0 ? -{0} : {0})",
       "(max({0}, {1}) - min({0}, {1}))", "max({0}, -{0})", "({0} {2} {3} ? {4} : {0})", "({0} {2} {3} ? {0} : {4})",
       "({0} {2} {3} ? u8({4}) : u8({0}))", "({0} * {5}({0} - {3} {2} {4}))", "({1} & -{5}({0} - {1} {2} 0))",
       "({5}({0} {2} {3}) ^ {5}({1} {2} {4}))", "(({0} - {1}) >> 31)", "((1 + {0} + {1}) >> 1)"});
  const int limit = draft.between(1, 126);
  const Text result = format(pattern, {a, b, draft.one_of({"<", "<=", ">", ">="}), std::to_string(limit),
                                       std::to_string(limit + draft.between(-1, 1)), type});
  observe(draft, {format("{}({})", {type, result}), type});
}

void lookup_in_each_arm(Draft& draft) {
  const Type type = draft.number_type();
  const bool is_matrix = draft.percent(25);
  const Text table =
      array_of(draft, type, is_matrix ? std::vector<Dimension>{{"3"}, {"100"}} : std::vector<Dimension>{{"100"}},
               draft.percent(90) ? Use::Read : Use::Write);
  const Text key = draft.fresh("v");
  const Text value = draft.fresh("v");
  draft.emit("let {} = i32({} & {})", {key, expression(draft, "u8", 0), draft.may_fail ? "127" : "63"});
  draft.emit("var {}: {} = 0", {value, type});
  const auto arm = [&] {
    const Text subscript = format(draft.random.pick({"{}", "{}", "99 - {}", "{} / 2", "{} + 1"}), {key});
    const Text row = is_matrix ? draft.number(0, 2) + ", " : "";
    draft.emit("{} {} {}[{}{}]", {value, draft.one_of({"=", "+=", "-="}), table, row, subscript});
    if (draft.percent(15)) observe(draft, {value, type});
  };
  draft.block("if " + condition(draft, 0), arm);
  if (draft.percent(40)) draft.block(draft.one_of({"else if ", "if "}) + condition(draft, 0), arm);
  draft.block("else", arm);
  observe(draft, {value, type});
}

void store_by_ranges(Draft& draft) {
  const Type key = draft.integer_type();
  const Type type = draft.any_type();
  const Text value = draft.fresh("v");
  const Text place = element(draft, type, Use::Write);
  draft.emit("let {} = {}", {value, expression(draft, key, 0)});
  const int low = draft.between(0, 3);
  const auto near = [&](int limit) { return std::to_string(draft.percent(80) ? limit : limit + 1); };
  for (const Text& test :
       {format("{} < {}", {value, near(low)}), format("{0} >= {1} && {0} <= {2}", {value, near(low), near(low + 2)}),
        format("{} > {}", {value, near(low + 2)})}) {
    draft.emit("if {} { {} = {} }", {test, place, literal(draft, type)});
  }
  if (draft.percent(50)) return;
  const Text last = carry(draft, key, "last");
  draft.emit("if {1} {2} {0} { {0} = {1} }", {last, value, draft.one_of({"!=", "!=", "=="})});
  observe(draft, {last, key});
}

void roundabout_value(Draft& draft) {
  const Type type = draft.number_type();
  const Text value = draft.fresh("v");
  draft.emit("let {} = {}", {value, expression(draft, type)});
  Text result;
  if (is_float(type) && !draft.is_fast && draft.percent(40)) {
    const Text exponent = draft.one_of({"2.0", "-1", "0.5", "1.5", "-0.5", "5.0", "6.0", "12", "-3", "7.5", "0"});
    result = format("pow({}, {})", {value, exponent});
  } else if (is_float(type) && draft.percent(30)) {
    result = format(draft.percent(50) ? "({0} {1} 0 ? -{0} : {0})" : "({0} {1} 0 ? {0} : -{0})",
                    {value, draft.one_of({"<", "<=", ">", ">="})});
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
