// Statements that compare one integer with many constants.

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

/// A key, and the constants that are worth comparing it with.
struct Key {
  Text name;
  int low;
  int high;

  Text constant(Draft& draft) const { return draft.number(low, high); }
};

Key declare_key(Draft& draft) {
  const Type type = draft.one_of({"u8", "u8", "i8", "u16", "i16", "i32", "u32", "i64", "u64"});
  const int span = bits_of(type) == 8 ? draft.random.pick({12, 30, 255}) : draft.random.pick({12, 30, 200, 1500});
  const int low = is_signed(type) && (span == 255 || draft.percent(50)) ? -(span + 1) / 2 : 0;
  const Text name = draft.fresh("key");
  const Text value = element(draft, type, Use::Read);
  // Mostly near the constants, or it would seldom meet one.
  const bool is_near = span != 255 && draft.percent(80);
  draft.emit(is_near ? "let {0} = {1}(i64(u64({2}) % {3}) + {4})" : "let {0} = {2}",
             {name, type, value, std::to_string(span + 3), std::to_string(low - 1)});
  return {bits_of(type) < 32 && draft.percent(15) ? "i32(" + name + ")" : name, low, low + span};
}

Text test_of(Draft& draft, const Key& key) {
  if (draft.percent(75)) return format("({} == {})", {key.name, key.constant(draft)});
  if (draft.percent(15)) return format("({} {} {})", {key.name, draft.one_of({"<", ">=", "!="}), key.constant(draft)});
  const int first = draft.between(key.low, key.high - 4);
  return format("(({0} >= {1}) {3} ({0} <= {2}))",
                {key.name, std::to_string(first), draft.number(first, first + 4), draft.one_of({"&&", "&&", "&"})});
}

Text set_of(Draft& draft, const Key& key, int members) {
  const bool is_negated = draft.percent(25);
  const Text joint = is_negated ? draft.one_of({" && ", " && ", " & "}) : draft.one_of({" || ", " || ", " | "});
  Text text;
  for (int k = 0; k < members; ++k) {
    text += (k == 0 ? "" : joint) + (is_negated ? "!" : "");
    text += draft.percent(2) ? condition(draft, 0) : test_of(draft, key);
  }
  return "(" + text + ")";
}

void map_constants(Draft& draft, const Key& key) {
  const Type type = draft.any_type();
  const Text result = draft.fresh("v");
  const int cases = draft.between(3, 14);
  if (draft.percent(50)) {
    Text chain;
    for (int k = 0; k < cases; ++k) chain += format("{} ? {} : ", {test_of(draft, key), literal(draft, type)});
    draft.emit("let {}: {} = {}{}", {result, type, chain, literal(draft, type)});
  } else {
    draft.emit("var {}: {} = {}", {result, type, draft.percent(85) ? literal(draft, type) : expression(draft, type)});
    for (int k = 0; k < cases; ++k) {
      const auto assign = [&] { draft.emit("{} = {}", {result, literal(draft, type)}); };
      draft.block((k == 0 ? "if " : "else if ") + set_of(draft, key, draft.random.pick({1, 1, 1, 2})), assign);
    }
  }
  observe(draft, {result, type});
}

}  // namespace

void compare_with_constants(Draft& draft) {
  const Key key = declare_key(draft);
  const auto set = [&] { return set_of(draft, key, draft.random.pick({3, 4, 5, 8, 20})); };
  if (draft.percent(35)) {
    map_constants(draft, key);
  } else if (draft.percent(40)) {
    observe(draft, {set(), "bool"});
  } else {
    draft.block("if " + set(), [&] { statements(draft); });
    if (draft.percent(40)) draft.block("else if " + set(), [&] { statements(draft); });
  }
}

}  // namespace lanewise::generator
