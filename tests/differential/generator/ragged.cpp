// Rows of any length in one flat array, as in a column of strings or a sparse matrix.

#include <algorithm>

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

/// An array with a position up to `n` for each row.
Text positions(Draft& draft) {
  const Text name = draft.fresh("position");
  draft.arrays.push_back({name, draft.one_of({"i32", "i64"}), {{"m"}}});
  draft.ranges.push_back(format("{}=0..n+{}", {name, draft.may_fail ? "3" : "1"}));
  return name;
}

void work_on_bytes(Draft& draft, const Text& at) {
  const Type type = draft.one_of({"u8", "u8", "i8", "u16"});
  const Text value = format("{}[{}]", {array_of(draft, type, {{"n"}}, Use::Read), at});
  if (draft.percent(50)) return draft.emit("{} += i64({} > 3)", {carry(draft, "i64", "count"), value});
  draft.emit("{}[{}] = {} ^ {}", {array_of(draft, type, {{"n"}}, Use::Write), at, value, invariant(draft, type)});
}

}  // namespace

void ragged_rows(Draft& draft) {
  draft.is_quadratic = true;
  const Loop rows{draft.fresh("row"), "m"};
  const Loop row{.index = draft.fresh("at"), .extent = "n", .may_continue = false};
  const Text start = format("i64({}[{}])", {positions(draft), rows.index});
  const Text ends = positions(draft);
  const Text end = format("i64({}[{}{}])", {ends, rows.index, draft.may_fail && draft.percent(30) ? " + 1" : ""});
  const auto work = [&] {
    if (draft.percent(30)) return statements(draft);
    work_on_bytes(draft, row.index);
  };
  run_loop(draft, format("for {} in 0..m", {rows.index}), rows, [&] {
    if (draft.percent(50)) return run_loop(draft, format("for {} in {}..{}", {row.index, start, end}), row, work);
    draft.emit("var {} = {}", {row.index, start});
    run_loop(draft, format("while {} < {}", {row.index, end}), row, [&] {
      work();
      // The bound may change after all.
      if (draft.percent(15)) {
        std::ranges::find(draft.arrays, ends, &Array::name)->is_written = true;
        draft.emit("if {} { {}[{}] = 0 }", {rare_condition(draft), ends, rows.index});
      }
      draft.emit("{} += 1", {row.index});
    });
  });
}

}  // namespace lanewise::generator
