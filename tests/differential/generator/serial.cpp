// Statements whose iterations wait for each other, so that their loop stays scalar.

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

/// Some operations, mostly alike, with `late` on either side of each.
Text run_around(Draft& draft, const Type& type, Text late) {
  const auto any_pattern = [&] {
    return draft.one_of(
        {"({} + {})", "({} - {})", "({} - {})", "min({}, {})", "max({}, {})", "({} ^ {})", "({} * {})"});
  };
  Text pattern = any_pattern();
  for (int count = draft.between(2, 4); count > 0; --count) {
    const Text early = expression(draft, type, 0);
    late = draft.percent(60) ? format(pattern, {late, early}) : format(pattern, {early, late});
    if (draft.percent(25)) pattern = any_pattern();
  }
  return late;
}

void arm(Draft& draft, const Variable& state, int depth);

void fork(Draft& draft, const Variable& state, int depth) {
  const Text other = expression(draft, state.type, 0);
  const Text test = format(draft.one_of({"{} < {}", "{} >= {}", "({} ^ {}) & 2 == 0"}), {state.name, other});
  const Text more = draft.percent(20) ? draft.one_of({" && ", " || "}) + condition(draft, 0) : "";
  draft.block("if " + test + more, [&] { arm(draft, state, depth); });
  if (draft.percent(50)) draft.block("else", [&] { arm(draft, state, depth); });
}

void arm(Draft& draft, const Variable& state, int depth) {
  if (depth > 0 && draft.percent(30)) fork(draft, state, depth - 1);
  if (draft.percent(25)) observe(draft, state);
  const Text term = draft.percent(20) ? guarded_read(draft, state.type) : expression(draft, state.type, 0);
  draft.emit(draft.one_of({"{} += {}", "{} ^= {}", "{0} = {1} - {0}", "{} = {}"}), {state.name, term});
}

}  // namespace

void serial_choice(Draft& draft) {
  const Type type = draft.integer_type();
  fork(draft, {carry(draft, type, "state"), type}, 1);
}

void serial_chain(Draft& draft) {
  const Type type = draft.integer_type();
  const Text state = carry(draft, type, "state");
  draft.emit("{} = {}", {state, run_around(draft, type, format("rotl({}, 1)", {state}))});
}

void serial_probe(Draft& draft) {
  const Type type = draft.one_of({"u32", "i32", "u64"});
  const int length = draft.random.pick({4, 6, 8, 8, 9});
  const Text state = carry(draft, "i64", "state");
  const Text table = array_of(draft, type, {{"4"}, {std::to_string(length)}}, Use::Read);
  const Text wanted = draft.fresh("wanted");
  const Variable missing{draft.fresh("missing"), type};
  draft.emit("let {} = {}; var {}: {} = 0", {wanted, expression(draft, type, 0), missing.name, type});
  draft.emit("for word in 0..{0} { {1} |= ~{2}[{3} & 3, word] & {4} & 2 }",
             {std::to_string(length), missing.name, table, state, wanted});
  draft.emit("{0} = {0} * 3 + i64({1} {2} 0)", {state, missing.name, draft.one_of({"==", "!=", ">"})});
  if (draft.percent(20)) observe(draft, missing);
}

}  // namespace lanewise::generator
