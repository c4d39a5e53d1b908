// Statements that carry a variable from one iteration to the next.

#include "differential/generator/accesses.h"
#include "differential/generator/expressions.h"
#include "differential/generator/statements.h"

namespace lanewise::generator {
namespace {

Text accumulate(Draft& draft, const Type& type) {
  Text total = carry(draft, type, "s");
  const auto step = [&](const char* pattern) { draft.emit(pattern, {total, expression(draft, type)}); };
  const char* pattern =
      is_bool(type)
          ? draft.random.pick({"{0} = {0} || {1}", "{0} = {0} && {1}", "{} |= {}", "{} ^= {}", "if {1} { {0} = true }"})
      : draft.percent(25) ? draft.random.pick({"{0} = min({0}, {1})", "{0} = max({0}, {1})", "{0} = min({1}, {0})",
                                               "{0} = max({1}, {0})"})
      : is_float(type) || draft.percent(65) ? draft.random.pick({"{} += {}", "{} += {}", "{} -= {}", "{0} = {1} + {0}"})
                                            : draft.random.pick({"{} *= {}", "{} &= {}", "{} |= {}", "{} ^= {}"});
  if (draft.percent(25)) {
    draft.block("if " + condition(draft, 0), [&] { step(pattern); });
    if (draft.percent(25)) draft.block("else", [&] { step(pattern); });
  } else {
    step(pattern);
  }
  if (draft.percent(12)) step(draft.percent(70) || is_bool(type) ? pattern : "{0} = {1} - {0}");
  return total;
}

/// Lets later statements read it, and often stores it.
void expose(Draft& draft, const Variable& variable) {
  draft.scopes.back().variables.push_back(variable);
  if (draft.percent(70)) observe(draft, variable);
}

void assign_companions(Draft& draft) {
  do {
    const bool is_index = draft.percent(65);
    const Type type = is_index ? draft.one_of({"i64", "i64", "i32", "u8"}) : draft.any_type();
    draft.emit("{} = {}", {carry(draft, type, "at"),
                           is_index ? format("{}({})", {type, draft.loops().back().index}) : expression(draft, type)});
  } while (draft.percent(30));
}

}  // namespace

void reduction(Draft& draft) {
  if (!draft.is_fast && draft.percent(3)) {
    // Zeros of both signs tie, and the first must win.
    const Type type = draft.one_of({"f32", "f64"});
    draft.emit("{0} = {1}({0}, {2} * 0)",
               {carry(draft, type, "s"), draft.one_of({"min", "max"}), expression(draft, type, 0)});
    return;
  }
  if (draft.percent(80)) {
    accumulate(draft, draft.percent(10) ? "bool" : draft.any_type());
    return;
  }
  const char* pattern = draft.random.pick({"if {1} { {0} += 1 }", "{} += {} ? 1 : 0", "if {1} { {0} -= 3 }"});
  draft.emit(pattern, {carry(draft, draft.one_of({"i64", "i64", "i32", "u8", "u64"}), "count"), condition(draft, 0)});
}

void extremum(Draft& draft) {
  const Type type = draft.number_type();
  const Text best = carry(draft, type, "best");
  const Text value = draft.fresh("v");
  draft.emit("let {} = {}", {value, expression(draft, type)});
  const char* pattern = draft.random.pick(
      {"({0} {1} {2})", "({0} {1} {2})", "({0} {1} {2})", "({2} {1} {0})", "({2} {1} {0})", "(!({0} {1} {2}))"});
  Text test = format(pattern, {value, draft.one_of({"<", "<", ">", ">", "<=", ">="}), best});
  if (draft.percent(20)) test = format("({} && {})", {condition(draft, 0), test});
  if (draft.percent(12)) {
    draft.emit("{0} = {1} ? {2} : {0}", {best, test, value});
  } else {
    draft.block("if " + test, [&] {
      draft.emit("{} = {}", {best, value});
      if (draft.percent(70)) assign_companions(draft);
      if (draft.percent(6)) statements(draft);
    });
  }
  if (draft.percent(10)) expose(draft, {best, type});
}

void last_value(Draft& draft) {
  if (draft.percent(25)) {
    assign_companions(draft);
  } else {
    draft.block("if " + (draft.percent(50) ? condition(draft, 0) : rare_condition(draft)),
                [&] { assign_companions(draft); });
  }
}

void induction(Draft& draft) {
  const Type type = draft.percent(80) ? draft.integer_type() : draft.number_type();
  const Text name = carry(draft, type, "k");
  const bool is_read_first = draft.percent(50);
  if (is_read_first) expose(draft, {name, type});
  const bool is_second_order = is_integer(type) && draft.percent(15);
  draft.emit("{} {}= {}",
             {name, draft.one_of({"+", "+", "-"}),
              is_second_order ? format("{}({})", {type, draft.loops().back().index}) : invariant(draft, type)});
  if (!is_read_first) expose(draft, {name, type});
}

void previous_value(Draft& draft) {
  const Type type = draft.any_type();
  std::vector<Text> chain(draft.random.pick({1, 1, 1, 2, 3}));
  for (Text& name : chain) name = carry(draft, type, "previous");
  const Text next = draft.fresh("v");
  const bool is_produced_first = draft.percent(50);
  if (is_produced_first) draft.emit("let {} = {}", {next, expression(draft, type)});

  std::vector<Variable> visible = draft.scopes.back().variables;
  for (const Text& name : chain) expose(draft, {name, type});
  if (draft.percent(50)) statements(draft);
  if (draft.percent(85)) draft.scopes.back().variables = std::move(visible);

  if (!is_produced_first) draft.emit("let {} = {}", {next, expression(draft, type)});
  for (std::size_t k = chain.size() - 1; k > 0; --k) draft.emit("{} = {}", {chain[k], chain[k - 1]});
  draft.emit("{} = {}", {chain[0], next});
}

void scan(Draft& draft) {
  const Type type = draft.any_type();
  if (draft.percent(60)) return expose(draft, {accumulate(draft, type), type});
  const Text name = carry(draft, type, "s");
  const bool is_exclusive = draft.percent(40);
  if (is_exclusive) observe(draft, {name, type});
  if (is_bool(type) || draft.percent(50)) {
    draft.emit("if {} { {} = {} }", {condition(draft, 0), name, expression(draft, type)});
  } else if (draft.percent(35)) {
    draft.emit("{0} = {1} ? 0 : ({0} + {2})", {name, rare_condition(draft), expression(draft, type, 0)});
  } else {
    draft.emit("{} += {}", {name, expression(draft, type)});
  }
  if (!is_exclusive) expose(draft, {name, type});
}

void recurrence(Draft& draft) {
  const Type type = draft.number_type();
  const Text name = carry(draft, type, "s");
  if (draft.percent(60)) {
    Text factor = draft.percent(50) ? format("{}({})", {type, invariant(draft, type)}) : expression(draft, type, 0);
    if (draft.is_fast && is_float(type)) factor = format("clamp({}, -1, 1)", {factor});
    draft.emit("{0} = ({1} * {0}) {2} {3}", {name, factor, draft.one_of({"+", "+", "-"}), expression(draft, type)});
  } else {
    draft.scopes.back().variables.push_back({name, type});
    const char* pattern = draft.random.pick(
        {"{} = max(({} + {}), 0)", "{0} = abs({3}({1} - {2}))", "{0} = ({1} < {2} ? ({1} + 1) : {2})"});
    draft.emit(pattern, {name, kept_exact(draft, type, name), expression(draft, type), type});
  }
  if (draft.percent(70)) expose(draft, {name, type});
}

}  // namespace lanewise::generator
