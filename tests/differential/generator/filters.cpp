// Statements that append to an array at a cursor: several elements, in several arms, before or after counting, and
// downwards. A few leave a hole or write too far.

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

Text declare_cursor(Draft& draft, const Text& start) {
  const Variable cursor{draft.fresh("at"), draft.one_of({"i64", "i64", "i64", "i32", "u32"})};
  const auto declare = [&] { draft.emit("var {0}: {1} = {1}({2})", {cursor.name, cursor.type, start}); };
  draft.before_loop(0, declare).live_outs.push_back(cursor);
  return cursor.name;
}

/// Mostly enough for one element in each iteration.
Text room(Draft& draft) { return draft.may_fail && draft.percent(50) ? "m" : draft.loops().back().extent; }

void append_in_arms(Draft& draft, const Type& type) {
  const Text array = array_of(draft, type, {{room(draft), 4, 4}}, Use::Write);
  const Text cursor = declare_cursor(draft, draft.number(0, 1));
  const auto append = [&](int most) {
    const int count = draft.between(draft.percent(80) ? 1 : 0, most);
    const bool moves_each_time = draft.percent(50);
    for (int k = 0; k < count; ++k) {
      const int offset = (moves_each_time ? 0 : k) + (draft.percent(3) ? 1 : 0);
      if (draft.percent(97))
        draft.emit("{}[{} + {}] = {}", {array, cursor, std::to_string(offset), expression(draft, type)});
      if (moves_each_time) draft.emit("{} += 1", {cursor});
    }
    if (!moves_each_time) draft.emit("{} += {}", {cursor, std::to_string(count)});
  };
  draft.block("if " + condition(draft, draft.between(0, 1)), [&] { append(3); });
  if (draft.percent(30)) draft.block("else if " + condition(draft, 0), [&] { append(3); });
  if (draft.percent(40)) draft.block("else", [&] { append(2); });
  if (draft.percent(30)) append(1);
}

void append_records(Draft& draft, const Type& type) {
  const int fields = draft.between(1, 5);
  const bool is_flat = draft.percent(40);
  const Text extent = room(draft);
  const Text array = is_flat ? array_of(draft, type, {{extent, fields}}, Use::Write)
                             : array_of(draft, type, {{extent}, {std::to_string(fields)}}, Use::Write);
  const Text cursor = declare_cursor(draft, "0");
  const auto write = [&] {
    for (int field = draft.percent(5) ? 1 : 0; field < fields; ++field) {
      draft.emit(is_flat ? "{0}[{4} * {1} + {2}] = {3}" : "{0}[{1}, {2}] = {3}",
                 {array, cursor, std::to_string(field), expression(draft, type), std::to_string(fields)});
    }
  };
  const bool stores_first = draft.percent(50);
  if (stores_first) write();
  draft.block("if " + condition(draft, draft.between(0, 1)), [&] {
    if (!stores_first) write();
    draft.emit("{} += 1", {cursor});
  });
}

void partition(Draft& draft, const Type& type) {
  const Text extent = room(draft);
  const Text array = array_of(draft, type, {{extent}}, Use::Write);
  // Now and then the two ends cross.
  const Text low = declare_cursor(draft, "0");
  const Text high = declare_cursor(draft, draft.percent(85) ? extent : extent + " - " + extent + " / 4");
  const Text value = expression(draft, type);
  const Text test = condition(draft, 0);
  if (draft.percent(30)) {
    draft.emit("{0}[{1}] = {3}; {0}[{2} - 1] = {3}", {array, low, high, value});
    draft.emit("if {} { {} += 1 } else { {} -= 1 }", {test, low, high});
    return;
  }
  draft.emit("if {4} { {0}[{1}] = {3}; {1} += 1 } else { {2} -= 1; {0}[{2}] = {3} }", {array, low, high, value, test});
}

/// The cursor may start ahead of the element that is read.
void filter_in_place(Draft& draft, const Type& type) {
  const Loop loop = draft.loops().back();
  const Text array = array_of(draft, type, {{loop.extent, 1, 2}}, Use::Write);
  const Text cursor = declare_cursor(draft, draft.one_of({"0", "0", "0", "1", "2"}));
  const Text value = draft.fresh("v");
  draft.emit("let {} = {}[{}]", {value, array, loop.index});
  draft.scopes.back().variables.push_back({value, type});
  const char* pattern =
      draft.percent(50) ? "if {3} { {0}[{1}] = {2}; {1} += 1 }" : "{0}[{1}] = {2}; {1} += {3} ? 1 : 0";
  draft.emit(pattern, {array, cursor, value, condition(draft, 0)});
}

}  // namespace

void append(Draft& draft) {
  const Type type = draft.any_type();
  draft.random.pick({append_in_arms, append_in_arms, append_records, partition, filter_in_place})(draft, type);
}

}  // namespace lanewise::generator
