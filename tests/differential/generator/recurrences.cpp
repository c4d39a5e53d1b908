// Recurrences that have a vector form, in their several spellings, and some that only look as if they had.

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

void maybe_observe(Draft& draft, const Variable& variable) {
  if (draft.percent(55)) observe(draft, variable);
}

void maybe_under_condition(Draft& draft, const std::function<void()>& write) {
  if (draft.percent(15)) {
    draft.block("if " + condition(draft, 0), write);
  } else {
    write();
  }
}

Text term_of(Draft& draft, const Type& type) {
  return draft.percent(25) ? format("{}({})", {type, invariant(draft, type)}) : expression(draft, type, 0);
}

}  // namespace

void hash(Draft& draft) {
  const Type type = draft.integer_type();
  const Text name = carry(draft, type, "h");
  const Text factor = draft.percent(80) ? format("{}({})", {type, invariant(draft, type)}) : expression(draft, type, 0);
  const char* pattern = draft.random.pick(
      {"{0} = {0} * {1} + {2}", "{0} = {0} * {1} + {2}", "{0} = ({0} - {2}) * {1}", "{0} = ({0} << 5) + {0} + {2}",
       "{0} = {2} + ({0} << 6) - {0}", "{0} = ~{0} * {1} + {2}", "{0} = ({0} * {1} + {2}) & 127",
       "{0} = (({0} * {1}) & 63) + {2}", "{0} = ((({0} * {1}) & {4}) + {2}) & 31", "{0} = {3}(u8({0}) * u8({1})) + {2}",
       "{0} = {3}(i8({0} * {1} + {2}))", "{0} = {3}(i64({0}) * 31 + i64({2}))", "{0} = ({0} * {1}) ^ {2}",
       "{0} = ({0} << 4) | ({2} & {4})", "{0} = ({0} * {1} + {2}) & 126", "{0} = ({0} >> 1) + {0} * {1}"});
  if (draft.percent(20)) observe(draft, {name, type});
  maybe_under_condition(draft, [&] {
    draft.emit(pattern, {name, factor, term_of(draft, type), type, draft.one_of({"15", "31", "95"})});
  });
  if (draft.percent(10)) draft.emit("if {} { {} = 0 }", {rare_condition(draft), name});
  maybe_observe(draft, {name, type});
}

void modular_sums(Draft& draft) {
  const Type type = draft.one_of({"u32", "u32", "i64", "i32", "u16", "u64"});
  const Text modulus = draft.percent(80) ? draft.one_of({"255", "251", "7", "256", "65521"})
                                         : format("({}({}) + 1)", {type, draft.bounded_parameter("u8", "0", "256")});
  Text term = format("{}({})", {type, expression(draft, draft.one_of({"u8", "u8", "u16", "i8", "u32"}), 0)});
  for (int sums = draft.between(1, 2); sums > 0; --sums) {
    const Text name = carry(draft, type, "a");
    draft.emit(draft.percent(85) ? "{0} = ({0} + {1}) % {2}" : "{0} = ({0} + {1} + 3) % {2}", {name, term, modulus});
    maybe_observe(draft, {name, type});
    term = name;
  }
}

/// The factors of a `fast` draft make a cycle of 3, 4 or 6 iterations, so that its floats stay small.
void second_order(Draft& draft) {
  const Type type = draft.number_type();
  const Text last = carry(draft, type, "s");
  const Text before = carry(draft, type, "s");
  const bool is_bounded = draft.is_fast && is_float(type);
  const auto factor = [&] { return format("{}({})", {type, invariant(draft, type)}); };
  const Text first = is_bounded ? format("clamp({}, -1, 1)", {factor()}) : term_of(draft, type);
  const Text second = is_bounded ? format("{}(1)", {type}) : factor();
  const char* pattern =
      draft.random.pick({"{0}, {1} = {2} * {0} - {3} * {1} + {4}, {0}",
                         "{0}, {1} = {2} * ({0} + {4}) + {1}, {4} - {3} * {0}", "{1}, {0} = {0}, {4} - {1}",
                         "{0}, {1} = {1} + {4}, {4} - {0}", "{0}, {1} = -{1}, {0}", "{0}, {1} = -{0}, -{1}"});
  maybe_under_condition(draft, [&] { draft.emit(pattern, {last, before, first, second, term_of(draft, type)}); });
  maybe_observe(draft, {draft.percent(70) ? last : before, type});
  if (draft.percent(75)) return;
  const Text oldest = carry(draft, type, "s");
  const Text middle = carry(draft, type, "s");
  const Text latest = carry(draft, type, "s");
  draft.emit("{0}, {1}, {2} = {1}, {2}, {3} - {0} - {1} - {2}", {oldest, middle, latest, term_of(draft, type)});
  maybe_observe(draft, {latest, type});
}

void bounded_sum(Draft& draft) {
  const Type type = draft.integer_type();
  const Text name = carry(draft, type, "s");
  const char* pattern =
      draft.random.pick({"{0} = {1}({0} + {2}, {3})", "{0} = {1}({3}, {1}({0} - {2}, {4}))",
                         "{0} = {1}({0}, {3}) + {2}", "{0} = {5} ? {4} : ({1}({0} + {2}, {3}) - {4})",
                         "{0} = {1}({5} ? {1}({0} + {2}, {3}) : {4}, {2})", "{0} = {1}({1}({0} + {2}, {3}) + {4}, {3})",
                         "{0} = min(max({0} + {2}, {3}), {4})", "{0} = {1}({2} - {0}, {3})"});
  draft.emit(pattern, {name, draft.one_of({"min", "max"}), term_of(draft, type), term_of(draft, type),
                       term_of(draft, type), condition(draft, 0)});
  maybe_observe(draft, {name, type});
}

void constant_delay(Draft& draft) {
  const Loop loop = draft.loops().back();
  const Type type = draft.number_type();
  const Text line = array_of(draft, type, {{loop.extent, 1, 80}}, Use::Write);
  const Text later =
      format("{}[{} + {}]", {line, loop.index, draft.one_of({"2", "3", "4", "5", "6", "8", "12", "16", "37"})});
  const Text earlier = format("{}[{}]", {line, loop.index});
  const char* pattern =
      is_float(type) ? draft.random.pick({"{1} + {2}", "{1} - {2}", "{2} - {1}", "max({1}, {2})", "{2}"})
                     : draft.random.pick({"{1} + {0}", "{1} + {2}", "{1} - {2} + {0}", "{1} ^ {2}", "max({1}, {2})",
                                          "{2} - {1}", "avg({1}, {2})", "{1} + ({1} & {2})", "{2}"});
  draft.emit("{} = {}", {later, format(pattern, {later, earlier, expression(draft, type, 0)})});
  if (draft.percent(25)) observe(draft, {earlier, type});
}

}  // namespace lanewise::generator
