// Reads at subscripts that the data chooses, or that are made of the counter's bits.

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

/// Declares a subscript from 1 up to and with `extent`, which comes from an array of its own.
Text chosen_subscript(Draft& draft, const Text& extent) {
  const Loop loop = draft.loops().back();
  const Text array = draft.fresh("index");
  draft.arrays.push_back({array, draft.one_of({"i32", "i32", "i64", "u32", "u16", "u8"}), {{loop.extent}}});
  draft.ranges.push_back(format("{}=1..{}+2", {array, extent}));
  const Text name = draft.fresh("at");
  const char* pattern = draft.random.pick({"{}[{}]", "{}[{}]", "i32({}[{}])", "i64({}[{}])", "max({}[{}] >> 1, 1)"});
  const Text value = format(pattern, {array, loop.index});
  // The checker refuses arithmetic on a narrow subscript.
  const bool is_narrow = bits_of(draft.arrays.back().type) < 32;
  draft.emit("let {} = {}({})", {name, is_narrow ? draft.one_of({"i32", "u32", "i64"}) : "", value});
  return name;
}

/// Room for offsets up to `reach` from a chosen subscript, but now and then one too few.
Dimension with_room(Draft& draft, const Text& extent, int reach) {
  return {extent, 1, reach + (draft.may_fail && draft.percent(30) ? 1 : 2)};
}

void observe_read(Draft& draft, const Type& type, const Text& read) {
  const Variable value{draft.fresh("g"), type};
  draft.emit("let {} = {}", {value.name, read});
  draft.scopes.back().variables.push_back(value);
  observe(draft, value);
}

}  // namespace

void neighbouring_gathers(Draft& draft) {
  constexpr int kReach = 5;
  const Text at = chosen_subscript(draft, "m");
  const int rank = draft.between(1, 3);  // The third kind has records of a constant length.
  const int fields = draft.between(2, 9);
  const Text column = rank == 2 ? chosen_subscript(draft, "m") : "";
  std::vector<Dimension> shape{with_room(draft, "m", kReach)};
  if (rank > 1) shape.push_back(rank == 2 ? with_room(draft, "m", kReach) : Dimension{std::to_string(fields)});

  Type type = draft.any_type();
  Text array = array_of(draft, type, shape, Use::Read);
  const auto read = [&](int k) {
    const auto offset = [&] { return draft.percent(75) ? std::to_string(k) : draft.number(-1, kReach); };
    const auto moved = [](const Text& subscript, const Text& by) {
      return by == "-1" ? subscript + " - 1" : format("{} + {}", {subscript, by});
    };
    if (rank == 3)
      return format("{}[{}, {}]", {array, moved(at, draft.one_of({"0", "0", "0", "1"})), std::to_string(k % fields)});
    if (rank == 2) return format("{}[{}, {}]", {array, moved(at, draft.number(0, 1)), moved(column, offset())});
    if (draft.percent(15)) return format("{}[i64({}) + (m & 3) + {}]", {array, at, draft.number(0, 1)});
    return format("{}[{}]", {array, moved(at, offset())});
  };
  const auto read_all = [&] {
    for (int k = 0, count = draft.between(2, kReach); k < count; ++k) {
      observe_read(draft, type, read(k));
      if (draft.percent(8)) statements(draft);
      if (draft.percent(80)) continue;
      type = draft.any_type();
      array = array_of(draft, type, shape, Use::Read);
    }
  };
  if (draft.percent(75)) return read_all();
  draft.block("if " + condition(draft, 0), read_all);
}

void gathered_word(Draft& draft) {
  const Text at = chosen_subscript(draft, "m");
  const Type part = draft.one_of({"u8", "u8", "u8", "u16", "i8", "i16"});
  const Type whole = draft.one_of({"u32", "u32", "i32", "u64", "u16"});
  const int count = draft.between(2, 8);
  const Text array = array_of(draft, part, {with_room(draft, "m", count - 1)}, Use::Read);
  if (draft.percent(25)) {
    const Loop loop = draft.loops().back();
    const int fields = std::min(count, 4);
    const Text records = array_of(draft, part, {{loop.extent}, {std::to_string(fields)}}, Use::Write);
    const int turn = draft.percent(20) ? 1 : 0;
    for (int k = 0; k < fields; ++k) {
      draft.emit("{}[{}, {}] = {}[{} + {}]",
                 {records, loop.index, std::to_string(k), array, at, std::to_string((k + turn) % fields)});
    }
    return;
  }
  const bool is_high_first = draft.percent(15);
  const Text op = draft.one_of({" | ", " | ", " + ", " ^ "});
  Text word;
  for (int k = 0; k < count; ++k) {
    const int place = (is_high_first ? count - 1 - k : k) * bits_of(part) + (draft.percent(5) ? 1 : 0);
    word += format("{}({}({}[{} + {}]) << {})",
                   {k == 0 ? "" : op, whole, array, at, std::to_string(k), std::to_string(place % bits_of(whole))});
  }
  observe_read(draft, whole, word);
  if (!draft.is_fast && draft.percent(30)) observe_read(draft, "f32", format("f32({}[{} + 1])", {array, at}));
}

void periodic_subscript(Draft& draft) {
  const Loop loop = draft.loops().back();
  const int shift = draft.random.pick({1, 1, 1, 2, 2, 3, 5, 9});
  const Text period = std::to_string(draft.percent(20) ? draft.between(3, 7) : 1 << shift);
  const Text counter = format(draft.random.pick({"i64({})", "i64({})", "i32({})", "u32({})"}), {loop.index});
  // None exceeds twice the counter by more than 7.
  const char* pattern =
      draft.random.pick({"{0} / {1}", "{0} / {1}", "({0} >> {2}) + {3}", "({0} + {3}) / {1}", "{0} % {1}",
                         "({0} + {3}) % {1}", "{0} / {1} * 2 + 1", "{0} / {1} * {1}", "{0} ^ {3}", "{0} | {3}",
                         "({0} * 3) >> {2}", "{0} - {0} % {1}", "{0} / {1} + {0} % {1}", "u8({0}) >> ({2} & 7)",
                         "({0} * (m & 3)) >> {2}", "{0} / ((m & 7) + 1)", "{0} % ((m & 7) + 1)"});
  Text subscript = format(pattern, {counter, period, std::to_string(shift), draft.number(0, 7)});
  if (subscript.find("(m &") != Text::npos)
    subscript = format(pattern, {format("i64({})", {loop.index}), period, std::to_string(shift)});
  const Type type = draft.any_type();
  const Dimension length = draft.may_fail && draft.percent(40) ? Dimension{"m"} : Dimension{loop.extent, 2, 8};
  if (draft.percent(80)) {
    const Text read = format("{}[{}]", {array_of(draft, type, {length}, Use::Read), subscript});
    if (draft.percent(75)) return observe_read(draft, type, read);
    draft.block("if " + condition(draft, 0), [&] { observe_read(draft, type, read); });
    return;
  }
  observe_read(
      draft, type,
      format("{}[{}, {}]", {array_of(draft, type, {length, {"2"}}, Use::Read), subscript, draft.number(0, 1)}));
}

void short_search(Draft& draft) {
  const Text at = chosen_subscript(draft, "m");
  const Type type = draft.integer_type();
  const int length = draft.between(1, 9);
  const Text array = array_of(draft, type, {with_room(draft, "m", length)}, Use::Read);
  if (draft.percent(40)) {
    observe_read(draft, "bool",
                 format("{0}({1}[i64({2}):i64({2}) + {3}] > {4})",
                        {draft.one_of({"all", "any"}), array, at, std::to_string(length), invariant(draft, type)}));
    return;
  }
  const Variable found{draft.fresh("found"), "i64"};
  const Text k = draft.fresh("k");
  draft.emit("var {} = -1", {found.name});
  draft.block(format("for {} in 0..{}", {k, std::to_string(length)}), [&] {
    draft.block(format("if {}[i64({}) + {}] > {}", {array, at, k, invariant(draft, type)}), [&] {
      draft.emit("{} = {}", {found.name, draft.percent(50) ? k : "1"});
      draft.emit("break");
    });
  });
  observe(draft, found);
}

void table_row(Draft& draft) {
  const std::vector<Loop> loops = draft.loops();
  const Loop& loop = draft.random.pick(loops);
  const Type type = draft.any_type();
  const int length = draft.random.pick({3, 4, 4, 7, 16, 20, 26, 33, 64, 100, 129, 200, 256});
  const bool is_constant = draft.percent(40);
  const Text array = array_of(draft, type, {{is_constant ? "3" : loop.extent}, {std::to_string(length)}}, Use::Read);
  const Text entry =
      format("min(u32({}), {})", {expression(draft, draft.integer_type(), 1), std::to_string(length - 1)});
  observe_read(draft, type, format("{}[{}, {}]", {array, is_constant ? draft.number(0, 2) : loop.index, entry}));
}

}  // namespace lanewise::generator
